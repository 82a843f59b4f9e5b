# The IOMMU refuses the send queue itself. Two requests are posted, so that neither travels with
# the doorbell.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - revoke_dma: {qp: a}
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, count: 2}
  - poll: {cq: a, expect: [{wc: {wr_id: 1, status: loc_qp_op_err}, reason: wqe_unreadable}]}
  - query_qp: {qp: a, state: err}
  - wait: idle
