# In SQD a QP finishes what it has begun, says so, and starts nothing new until it is back in RTS.
# The mlx5 kernel driver has no such transition.
adapter: connectx-3
family: mlx4
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
faults:
  - delay: {host: right, nth: 1, by: 5ms}    # the acknowledgement
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write}
  - wait: 100us
  - modify_qp: {qp: a, state: sqd, en_sqd_async_notify: true}
  - query_qp: {qp: a, state: sqd, sq_draining: true}
  - post_send: {qp: a, wr_id: 2, opcode: rdma_write}
  - async_event: {host: left, expect: [{type: sq_drained, qp: a}]}
  - query_qp: {qp: a, state: sqd, sq_draining: false}
  - poll: {cq: a, expect: [{wc: {wr_id: 1}}]}
  - poll: {cq: a, expect: []}
  - modify_qp: {qp: a, state: rts}
  - poll: {cq: a, expect: [{wc: {wr_id: 2}}]}
