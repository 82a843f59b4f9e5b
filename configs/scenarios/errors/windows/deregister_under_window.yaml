# A region cannot go while a window is bound to it.
# mlx5 lets it go.
adapter: connectx-3
family: mlx4
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  region: {host: left, size: 64}
windows:
  grant: {host: left, type: 1}
steps:
  - post_send: {qp: a, opcode: bind_mw, window: grant, buffer: region}
  - poll: {cq: a, expect: [{wc: {opcode: bind_mw}}]}
  - destroy: {buffer: region, errno: EBUSY}
  - destroy: {window: grant}
  - destroy: {buffer: region}
