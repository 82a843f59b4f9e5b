# A CQ that has overrun stays broken. A QP that is connected again fails once more, as soon as it
# has a completion for it.
adapter: [connectx-3, connectx-5]
cqs:
  a: {host: left, cqe: 1}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: rdma_write, count: 3}
  - async_event: {host: left, expect: [{type: cq_err, cq: a}, {type: qp_fatal, qp: a}]}
  - connect: [a, b]
  - async_event: {host: left, expect: []}
  - post_send: {qp: a, opcode: rdma_write}
  - async_event: {host: left, expect: [{type: qp_fatal, qp: a}]}
  - query_qp: {qp: a, state: err}
