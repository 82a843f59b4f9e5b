# The IOMMU refuses the memory that a peer wants to READ. A real mlx5 adapter reported this
# through a receive.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  blocked: {host: right, size: 100}
steps:
  - revoke_dma: blocked
  - post_recv: {qp: b, wr_id: 3, length: 100}
  - post_recv: {qp: b, wr_id: 4, length: 4KiB}
  - post_send: {qp: a, wr_id: 1, opcode: rdma_read, length: 100, remote: blocked}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: b
      expect:
        - wc: {wr_id: 3, status: loc_prot_err}
          mlx4: {opcode: 0x1e, is_send: false, syndrome: 0x04}
          mlx5: {opcode: 0xe, syndrome: 0x04, vendor_err: 0x51, hw_err_synd: 0x02}
          reason: remote_read_bus_fault
        - wc: {wr_id: 4, status: wr_flush_err}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: rem_op_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x14}
          mlx5: {opcode: 0xd, syndrome: 0x14, vendor_err: 0x89, hw_err_synd: 0}
          reason: peer_operation_error
        - wc: {wr_id: 2, status: wr_flush_err}
