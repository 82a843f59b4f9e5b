# An atomic whose result cannot be stored fails, but has taken effect at the target.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  constant: {host: left, size: 8, access: []}
  counter: {host: right, size: 8}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: atomic_fetch_and_add, compare_add: 1, buffer: constant, remote: counter}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: loc_prot_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x04}
          mlx5: {opcode: 0xd, syndrome: 0x04}
          reason: scatter_no_right
        - wc: {wr_id: 2, status: wr_flush_err}
  - check: {buffer: counter, data: {u64: 1}}
