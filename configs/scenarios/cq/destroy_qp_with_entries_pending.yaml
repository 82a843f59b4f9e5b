# Destroying a QP takes its completions out of the CQ and leaves the others. A CQ in use stays.
adapter: [connectx-3, connectx-5]
cqs:
  both: {host: left}
qps:
  a: {host: left, type: rc, peer: x, cq: both}
  b: {host: left, type: rc, peer: y, cq: both}
  x: {host: right, type: rc}
  y: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: rdma_write, count: 3}
  - post_send: {qp: b, opcode: rdma_write, count: 3}
  - wait: idle
  - destroy: {qp: a}
  - poll: {cq: both, expect: [{wc: {qp: b}, count: 3}]}
  - poll: {cq: both, expect: []}
  - destroy: {cq: both, errno: EBUSY}
