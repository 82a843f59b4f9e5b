# A DCI fails in the middle of a message. Its next connection gives the receive back, with the
# syndrome and the vendor code that UCX looks for.
adapter: connectx-5
family: mlx5
srqs:
  pool: {host: right}
qps:
  a: {host: left, type: dci, retry_cnt: 0}
  t: {host: right, type: dct, srq: pool}
faults:
  - drop: {packet: send_last, nth: 1}
steps:
  - post_recv: {srq: pool, requests: [{wr_id: 1, length: 2000}, {wr_id: 2, length: 2000}]}
  - post_send: {qp: a, to: t, length: 2000}
  - poll: {cq: a, expect: [{wc: {status: retry_exc_err}}]}
  - connect: [a]
  - post_send: {qp: a, to: t, length: 100}
  - poll:
      cq: t
      expect:
        - {wc: {wr_id: 1, status: rem_abort_err, vendor_err: 0x99}, reason: dc_message_aborted}
        - {wc: {wr_id: 2, status: success, byte_len: 100}}
