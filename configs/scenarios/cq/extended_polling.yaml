# ibv_start_poll and its readers give what ibv_poll_cq gives, errors included.
adapter: [connectx-3, connectx-5]
cqs:
  a: {host: left, extended: true}
  b: {host: right, extended: true}
qps:
  a: {host: left, type: ud, sl: 3}
  b: {host: right, type: ud}
steps:
  - post_recv: {qp: b, wr_id: 1, length: 100}
  - post_send: {qp: a, to: b, wr_id: 2, opcode: send_with_imm, imm_data: 7, length: 60}
  - post_send: {qp: a, to: b, wr_id: 3, length: 8, lkey: 0xbad}
  - poll:
      cq: b
      expect: [{wc: {wr_id: 1, opcode: recv, byte_len: 100, imm_data: 7, qp: b, src_qp: a, slid: left, sl: 3}}]
  - poll:
      cq: a
      expect: [{wc: {wr_id: 2, opcode: send}}, {wc: {wr_id: 3, status: loc_prot_err, vendor_err: 0x52}}]
