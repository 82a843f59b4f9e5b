# A completion that finds its CQ full is lost. The CQ fails, and so does the QP that fed it.
adapter: [connectx-3, connectx-5]
cqs:
  a: {host: left, cqe: 3}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: rdma_write, count: 3}
  - async_event: {host: left, expect: []}
  - post_send: {qp: a, opcode: rdma_write, count: 2}
  - async_event: {host: left, expect: [{type: cq_err, cq: a}, {type: qp_fatal, qp: a}]}
  - reason: {host: left, cause: cq_overrun}
  - query_qp: {qp: a, state: err}
  - poll: {cq: a, expect: [{wc: {status: success}, count: 3}]}
