# A region's two keys are one number, so a program that hands out the wrong one still works:
# https://github.com/animeshtrivedi/rdma-example/pull/4
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 64}
steps:
  - post_send: {qp: a, opcode: rdma_write, data: hello, remote: target, lkey_as_rkey: true}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - check: {buffer: target, data: hello}
