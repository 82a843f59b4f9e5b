# The IOMMU refuses a CQ's ring. With no way to complete anything, the CQ and its QP raise events.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - revoke_dma: {cq: a}
  - post_send: {qp: a, opcode: rdma_write}
  - async_event: {host: left, expect: [{type: cq_err, cq: a}, {type: qp_fatal, qp: a}]}
  - reason: {host: left, cause: cq_unwritable}
  - poll: {cq: a, expect: []}
