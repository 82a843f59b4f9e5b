# A request that fails completes even if it was not signalled. Those before it, which succeeded,
# stay silent.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send:
      qp: a
      requests:
        - {wr_id: 1, signaled: false, opcode: rdma_write}
        - {wr_id: 2, signaled: false, opcode: rdma_write, length: 8, lkey: 0xbad00, rkey: 0}
        - {wr_id: 3, signaled: false, opcode: rdma_write}
  - poll: {cq: a, expect: [{wc: {wr_id: 2, status: loc_prot_err}}, {wc: {wr_id: 3, status: wr_flush_err}}]}
  - poll: {cq: a, expect: []}
