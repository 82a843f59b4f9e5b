# A SEND starts a byte before its region does.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  partly: {host: left, size: 128, region: {offset: 1}}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: send, buffer: partly, length: 64}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: loc_prot_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x04}
          mlx5: {opcode: 0xd, syndrome: 0x04, vendor_err: 0x53, hw_err_synd: 0x9d}
          reason: {cause: gather_out_of_bounds, text: "starts 1 byte before its region"}
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: a, state: err}
  - query_qp: {qp: b, state: rts, rq_psn: 0}    # nothing was sent
