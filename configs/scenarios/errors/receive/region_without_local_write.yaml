# A receive into a region that the adapter may not write.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  constant: {host: right, size: 100, access: []}
steps:
  - post_recv: {qp: b, wr_id: 3, buffer: constant}
  - post_recv: {qp: b, wr_id: 4, length: 4KiB}
  - post_send: {qp: a, wr_id: 1, opcode: send, length: 100, data: {fill: 1}}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: b
      expect:
        - wc: {wr_id: 3, status: loc_prot_err}
          mlx4: {opcode: 0x1e, is_send: false, syndrome: 0x04}
          mlx5: {opcode: 0xe, syndrome: 0x04}
          reason: scatter_no_right
        - wc: {wr_id: 4, status: wr_flush_err}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: rem_op_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x14}
          mlx5: {opcode: 0xd, syndrome: 0x14, vendor_err: 0x89, hw_err_synd: 0}
          reason: peer_operation_error
        - wc: {wr_id: 2, status: wr_flush_err}
  - check: {buffer: constant, data: {fill: 0}}
