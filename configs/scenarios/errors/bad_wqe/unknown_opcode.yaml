# A WQE with an opcode that neither family has. Byte 3 holds it in both.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send:
      qp: a
      requests:
        - {wr_id: 1, opcode: send}
        - {wr_id: 2, opcode: send}
      patch: {offset: 3, data: {hex: 1d}}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: loc_qp_op_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x02}
          mlx5: {opcode: 0xd, syndrome: 0x02}
          reason: {cause: unknown_opcode, text: "opcode 0x1d"}
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: a, state: err}
  - query_qp: {qp: b, state: rts, rq_psn: 0}    # nothing was sent
