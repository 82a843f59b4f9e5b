# A type 2 window must be invalidated before it is bound again.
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
  - post_send: {qp: a, wr_id: 1, opcode: bind_mw, window: grant, buffer: region}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: mw_bind_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x06}
          mlx5: {opcode: 0xd, syndrome: 0x06, vendor_err: 0x78}
          reason: window_in_use
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: a, state: err}
