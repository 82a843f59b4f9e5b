# A receive with a made-up lkey is accepted, and fails when a message comes for it.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_recv: {qp: b, wr_id: 3, length: 100, lkey: 0x12345678}
  - post_recv: {qp: b, wr_id: 4, length: 4KiB}
  - post_send: {qp: a, wr_id: 1, opcode: send, length: 100}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: b
      expect:
        - wc: {wr_id: 3, status: loc_prot_err}
          mlx4: {opcode: 0x1e, is_send: false, syndrome: 0x04}
          mlx5: {opcode: 0xe, syndrome: 0x04, vendor_err: 0x32, hw_err_synd: 0x92}
          reason: {cause: scatter_unknown_key, text: "lkey 0x12345678"}
        - wc: {wr_id: 4, status: wr_flush_err}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: rem_op_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x14}
          mlx5: {opcode: 0xd, syndrome: 0x14, vendor_err: 0x89, hw_err_synd: 0}
          reason: peer_operation_error
        - wc: {wr_id: 2, status: wr_flush_err}
  - async_event: {host: right, expect: []}    # the completion is the report
