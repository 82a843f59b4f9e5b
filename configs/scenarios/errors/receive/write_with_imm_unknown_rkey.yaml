# A refused WRITE with immediate has taken a receive, so the target gets a completion too.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_recv: {qp: b, wr_id: 3, length: 0}
  - post_recv: {qp: b, wr_id: 4, length: 4KiB}
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write_with_imm, length: 100, rkey: 0x12345678}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: b
      expect:
        - wc: {wr_id: 3, status: loc_access_err}
          mlx4: {opcode: 0x1e, is_send: false, syndrome: 0x11}
          mlx5: {opcode: 0xe, syndrome: 0x11, vendor_err: 0xc2, hw_err_synd: 0x92}
          reason: remote_unknown_key
        - wc: {wr_id: 4, status: wr_flush_err}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: rem_access_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x13, vendor_err: 0x88}
          mlx5: {opcode: 0xd, syndrome: 0x13, vendor_err: 0x88, hw_err_synd: 0}
          reason: peer_access_error
        - wc: {wr_id: 2, status: wr_flush_err}
  - async_event: {host: right, expect: []}    # the completion is the report
