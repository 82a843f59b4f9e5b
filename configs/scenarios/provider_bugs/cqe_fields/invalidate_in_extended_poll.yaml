# The extended interface must return the key that a SEND invalidated. libmlx5 once did not know
# that kind of CQE there (rdma-core commit d41e2b2f9).
adapter: connectx-5
family: mlx5
cqs:
  b: {host: right, extended: true}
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
  - post_recv: {qp: b}
  - post_send: {qp: a, opcode: send_with_inv, invalidate_rkey: grant}
  - poll: {cq: b, expect: [{wc: {opcode: recv, wc_flags: with_inv, invalidated_rkey: grant}}]}
