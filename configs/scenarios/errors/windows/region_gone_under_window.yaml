# mlx5 lets a region go while a window is bound to it. The window then leads nowhere.
adapter: connectx-5
family: mlx5
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  region: {host: right, size: 64}
windows:
  grant: {host: right, type: 1}
steps:
  - post_send: {qp: b, opcode: bind_mw, window: grant, buffer: region}
  - poll: {cq: b, expect: [{wc: {opcode: bind_mw}}]}
  - destroy: {buffer: region}
  - post_send: {qp: a, opcode: rdma_write, data: hello, remote: grant}
  - poll: {cq: a, expect: [{wc: {status: rem_access_err}}]}
  - reason: {qp: b, cause: remote_freed_key}
