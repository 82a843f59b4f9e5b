# A DCT makes the DCI wait for a receive, takes no other state than RTR, and holds on to its SRQ.
adapter: connectx-5
family: mlx5
srqs:
  pool: {host: right}
qps:
  a: {host: left, type: dci, retry_cnt: 0}
  t: {host: right, type: dct, srq: pool}
steps:
  - post_send: {qp: a, to: t, data: late, inline: true}
  - reason: {qp: t, cause: no_receive}
  - post_recv: {srq: pool, length: 64}
  - poll: {cq: t, expect: [{wc: {byte_len: 4}}]}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - query_qp: {qp: t, state: rtr}
  - modify_qp: {qp: t, state: err, errno: einval}
  - destroy: {srq: pool, errno: ebusy}
  - destroy: {qp: t}
  - destroy: {srq: pool}
  - post_send: {qp: a, to: t}
  - reason: no_such_qp
  - poll: {cq: a, expect: [{wc: {status: retry_exc_err}}]}
