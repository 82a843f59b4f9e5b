# A SEND from a region of another protection domain than the QP's.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  foreign: {host: left, size: 64, pd: other}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: send, buffer: foreign}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: loc_prot_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x04}
          mlx5: {opcode: 0xd, syndrome: 0x04}
          reason: gather_wrong_domain
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: a, state: err}
  - query_qp: {qp: b, state: rts, rq_psn: 0}    # nothing was sent
