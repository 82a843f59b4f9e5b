# The key is good, but the bus refuses the read, as an IOMMU does, or PCIe ACS for GPU memory.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  blocked: {host: left, size: 64}
steps:
  - revoke_dma: blocked
  - post_send: {qp: a, wr_id: 1, opcode: send, buffer: blocked}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: loc_prot_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x04}
          mlx5: {opcode: 0xd, syndrome: 0x04, vendor_err: 0x51, hw_err_synd: 0x02}
          reason: gather_bus_fault
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: a, state: err}
  - query_qp: {qp: b, state: rts, rq_psn: 0}    # nothing was sent
