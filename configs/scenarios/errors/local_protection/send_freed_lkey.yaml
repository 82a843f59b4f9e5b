# A SEND from a region that was deregistered. mlx5 tells this from a key that never existed.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  gone: {host: left, size: 64}
steps:
  - destroy: {buffer: gone}
  - post_send: {qp: a, wr_id: 1, opcode: send, buffer: gone}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: loc_prot_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x04}
          mlx5: {opcode: 0xd, syndrome: 0x04, vendor_err: 0x52, hw_err_synd: 0x93}
          reason: gather_freed_key
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: a, state: err}
  - query_qp: {qp: b, state: rts, rq_psn: 0}    # nothing was sent
