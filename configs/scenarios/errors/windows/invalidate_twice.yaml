# A window that is already closed cannot be invalidated.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  region: {host: left, size: 64}
windows:
  grant: {host: left, type: 2}
steps:
  - post_send: {qp: a, opcode: bind_mw, window: grant, buffer: region}
  - poll: {cq: a, expect: [{wc: {opcode: bind_mw}}]}
  - post_send: {qp: a, opcode: local_inv, invalidate_rkey: grant}
  - poll: {cq: a, expect: [{wc: {opcode: local_inv}}]}
  - post_send: {qp: a, wr_id: 1, opcode: local_inv, invalidate_rkey: grant}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: mw_bind_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x06}
          mlx5: {opcode: 0xd, syndrome: 0x06, vendor_err: 0x78, hw_err_synd: 0x08}
          reason: window_already_free
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: a, state: err}
