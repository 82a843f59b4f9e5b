# A DCT drops what comes with another access key, so the DCI runs out of retries. Once it has been
# reset, the DCI works again.
adapter: connectx-5
family: mlx5
srqs:
  pool: {host: right}
qps:
  a: {host: left, type: dci, retry_cnt: 1}
  t: {host: right, type: dct, srq: pool, dc_key: 0x1111}
steps:
  - post_send: {qp: a, requests: [{to: t, opcode: rdma_write, dc_key: 0x2222}, {to: t, opcode: rdma_write}]}
  - reason: {qp: t, cause: dc_key_mismatch, text: "0x2222, QP t expects 0x1111", count: 2}
  - poll: {cq: a, expect: [{wc: {status: retry_exc_err}}, {wc: {status: wr_flush_err}}]}
  - query_qp: {qp: a, state: err}
  - connect: [a]
  - post_send: {qp: a, to: t, opcode: rdma_write}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
