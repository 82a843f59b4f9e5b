# A type 1 window gives remote rights to part of a region that has none. Binding it again
# changes its key. mlx5 binds with a UMR WQE.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  private: {host: right, size: 64, access: [local_write, mw_bind]}
windows:
  grant: {host: right, type: 1}
steps:
  - post_send: {qp: b, wr_id: 1, opcode: bind_mw, window: grant, buffer: private, length: 8}
  - poll:
      cq: b
      expect: [{wc: {wr_id: 1, opcode: bind_mw}, mlx4: {opcode: 0x18}, mlx5: {wqe_opcode: 0x25}}]
  - post_send: {qp: a, opcode: rdma_write, data: first, remote: grant}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - post_send: {qp: b, opcode: bind_mw, window: grant, buffer: private, offset: 8, length: 8}
  - poll: {cq: b, expect: [{wc: {opcode: bind_mw}}]}
  - post_send: {qp: a, opcode: rdma_write, data: second, remote: grant}
  - post_send: {qp: a, opcode: rdma_write, data: stale, remote: grant, stale_rkey: true}
  - poll: {cq: a, expect: [{wc: {status: success}}, {wc: {status: rem_access_err}}]}
  - check: {buffer: private, data: first, length: 8}
  - check: {buffer: private, offset: 8, data: second}
