# The key of a region from ibv_reg_mr cannot be invalidated.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  region: {host: left, size: 64}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: local_inv, invalidate_rkey: region}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: mw_bind_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x06}
          mlx5: {opcode: 0xd, syndrome: 0x06, vendor_err: 0x78}
          reason: not_a_window
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: a, state: err}
