# A window cannot reach further than its region.
# mlx5 checks only when the window is used.
adapter: connectx-3
family: mlx4
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  region: {host: left, size: 64}
windows:
  grant: {host: left, type: 2}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: bind_mw, window: grant, buffer: region, offset: 8, length: 64}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: mw_bind_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x06}
          reason: window_bad_region
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: a, state: err}
