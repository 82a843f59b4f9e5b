# A SEND closes a type 2 window at its receiver, whose CQE names the key.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 64}
windows:
  grant: {host: right, type: 2}
steps:
  - post_send: {qp: b, opcode: bind_mw, window: grant, buffer: target}
  - poll: {cq: b, expect: [{wc: {opcode: bind_mw}}]}
  - post_recv: {qp: b, wr_id: 1, length: 64}
  - post_send: {qp: a, wr_id: 2, opcode: send_with_inv, invalidate_rkey: grant, data: done}
  - poll:
      cq: b
      expect:
        - wc: {wr_id: 1, opcode: recv, byte_len: 4, invalidated_rkey: grant}
          mlx4: {opcode: 0x03, immed_rss_invalid: grant}
          mlx5: {opcode: 4, imm_inval_pkey: grant, wc: {wc_flags: with_inv}}
  - poll:
      cq: a
      expect: [{wc: {wr_id: 2, opcode: send}, mlx4: {opcode: 0x01}, mlx5: {wqe_opcode: 0x01}}]
  - post_send: {qp: a, opcode: rdma_write, data: late, remote: grant}
  - poll: {cq: a, expect: [{wc: {status: rem_access_err}}]}
  - reason: {qp: b, cause: remote_freed_key}
