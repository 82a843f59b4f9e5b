# A WRITE with immediate uses up a receive but leaves its buffer alone. byte_len is the WRITE's.
adapter: [connectx-3, connectx-5]
sweep:
  vars.type: [rc, uc]
vars: {type: rc}
qps:
  a: {host: left, type: $type, peer: b}
  b: {host: right, type: $type}
buffers:
  target: {host: right, size: 2000}
  inbox: {host: right, size: 8, data: {fill: 0xee}}
steps:
  - post_recv: {qp: b, wr_id: 1, buffer: inbox}
  - post_send: {qp: a, wr_id: 2, opcode: rdma_write_with_imm, imm_data: 7, length: 2000, data: {pattern: 1}, remote: target}
  - poll:
      cq: b
      expect:
        - wc: {wr_id: 1, opcode: recv_rdma_with_imm, byte_len: 2000, wc_flags: with_imm, imm_data: 7}
          mlx4: {opcode: 0x00, is_send: false}
          mlx5: {opcode: 1}
  - check: {buffer: target, data: {pattern: 1}}
  - check: {buffer: inbox, data: {fill: 0xee}}
  - poll:
      cq: a
      expect: [{wc: {wr_id: 2, opcode: rdma_write}, mlx4: {opcode: 0x09}, mlx5: {wqe_opcode: 0x09}}]
