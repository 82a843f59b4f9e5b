# The first packet to reach a QP in RTR raises an event, once.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc, state: rtr}
steps:
  - post_recv: {qp: b, count: 2}
  - post_send: {qp: a, count: 2}
  - async_event: {host: right, expect: [{type: comm_est, qp: b}]}
  - async_event: {host: right, expect: []}
  - poll: {cq: b, expect: [{wc: {opcode: recv}, count: 2}]}
