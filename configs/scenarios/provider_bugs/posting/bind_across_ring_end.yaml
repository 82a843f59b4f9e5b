# A bind takes three blocks of this ring of sixteen and an invalidation two, so in sixteen rounds
# the ring's end falls at every place in both UMR WQEs. libmlx5 once wrote past the end (rdma-core
# commit efad77085), and once misplaced what follows the wrap in a longer UMR (c4344e46f).
adapter: connectx-5
family: mlx5
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc, max_send_wr: 4, max_send_sge: 1, max_inline_data: 0}
buffers:
  target: {host: right, size: 64}
windows:
  grant: {host: right, type: 2}
steps:
  - repeat:
      times: 16
      steps:
        - write: {buffer: target, data: {fill: 0}}
        - post_send: {qp: b, opcode: bind_mw, window: grant, buffer: target, offset: 8}
        - poll: {cq: b, expect: [{wc: {opcode: bind_mw}}]}
        - post_send: {qp: a, opcode: rdma_write, data: hello, remote: grant}
        - poll: {cq: a, expect: [{wc: {status: success}}]}
        - check: {buffer: target, offset: 8, data: hello}
        - post_send: {qp: b, opcode: local_inv, invalidate_rkey: grant}
        - poll: {cq: b, expect: [{wc: {opcode: local_inv}}]}
