# Immediate data comes with a SEND's last packet and appears in the receive's CQE.
adapter: [connectx-3, connectx-5]
sweep:
  vars.type: [rc, uc]
vars: {type: rc}
qps:
  a: {host: left, type: $type, peer: b}
  b: {host: right, type: $type}
steps:
  - post_recv: {qp: b, wr_id: 1, length: 4KiB}
  - post_send: {qp: a, wr_id: 2, opcode: send_with_imm, imm_data: 0x01020304, length: 2000}
  - poll:
      cq: b
      expect:
        - wc: {wr_id: 1, opcode: recv, byte_len: 2000, wc_flags: with_imm, imm_data: 0x01020304}
          mlx4: {opcode: 0x02, immed_rss_invalid: 0x01020304}
          mlx5: {opcode: 3, imm_inval_pkey: 0x01020304}
  - poll:
      cq: a
      expect: [{wc: {wr_id: 2, opcode: send}, mlx4: {opcode: 0x0b}, mlx5: {wqe_opcode: 0x0b}}]
