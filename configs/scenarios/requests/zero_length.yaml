# A request without an SGE is a message of no bytes. Its rkey is not checked.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_recv: {qp: b, count: 2}
  - post_send:
      qp: a
      requests:
        - {opcode: send}
        - {opcode: rdma_write, rkey: 0xbad}
        - {opcode: rdma_write_with_imm, rkey: 0xbad, imm_data: 7}
        - {opcode: rdma_read, rkey: 0xbad}
  - poll:
      cq: b
      expect: [{wc: {opcode: recv, byte_len: 0}}, {wc: {opcode: recv_rdma_with_imm, byte_len: 0}}]
  - poll:
      cq: a
      expect: [{wc: {opcode: send}}, {wc: {opcode: rdma_write}, count: 2}, {wc: {opcode: rdma_read, byte_len: 0}}]
