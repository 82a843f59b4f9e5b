# The arming doorbell carries the consumer index. If a CQE is already waiting, these adapters
# raise the event at once, which is why their kernel drivers never report a missed event.
adapter: [connectx-3, connectx-5]
cqs:
  a: {host: left, channel: true}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: rdma_write}
  - wait: idle
  - arm: a
  - cq_event: a
  - poll: {cq: a, expect: [{wc: {status: success}}]}
