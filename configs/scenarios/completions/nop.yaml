# Verbs has no NOP, so a SEND's opcode is overwritten. It completes, and nothing is sent.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: send, patch: {offset: 3, data: {hex: "00"}}}
  - poll:
      cq: a
      expect: [{wc: {wr_id: 1}, mlx4: {opcode: 0x00, is_send: true}, mlx5: {opcode: 0, wqe_opcode: 0x00}}]
  - query_qp: {qp: a, sq_psn: 0}
