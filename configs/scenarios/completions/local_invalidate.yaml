# The owner of a type 2 window closes it. libmlx5 does so with a UMR WQE.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 64}
windows:
  grant: {host: right, type: 2}
steps:
  - post_send: {qp: b, opcode: bind_mw, window: grant, buffer: target, signaled: false}
  - post_send: {qp: b, wr_id: 1, opcode: local_inv, invalidate_rkey: grant}
  - poll:
      cq: b
      expect: [{wc: {wr_id: 1, opcode: local_inv}, mlx4: {opcode: 0x1b}, mlx5: {wqe_opcode: 0x25}}]
  - post_send: {qp: a, opcode: rdma_write, data: late, remote: grant}
  - poll: {cq: a, expect: [{wc: {status: rem_access_err}}]}
  - reason: {qp: b, cause: remote_freed_key}
  - check: {buffer: target, data: {fill: 0}}
