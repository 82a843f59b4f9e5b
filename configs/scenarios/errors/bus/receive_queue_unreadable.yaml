# The IOMMU refuses the receive queue. The sender is told that its peer is at fault.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_recv: {qp: b, wr_id: 1, length: 100}
  - revoke_dma: {qp: b}
  - post_send: {qp: a, length: 100}
  - poll: {cq: b, expect: [{wc: {wr_id: 1, status: loc_qp_op_err}, reason: receive_unreadable}]}
  - poll: {cq: a, expect: [{wc: {status: rem_op_err}}]}
