# An RDMA WRITE of several packets. The last is lost, so it comes again after a timeout.
adapter: [connectx-3, connectx-5]
link: ethernet
qps:
  a: {host: left, type: rc, peer: b, mtu: 256}
  b: {host: right, type: rc, mtu: 256}
buffers:
  target: {host: right, size: 700}
faults:
  - drop: {host: left, nth: 3}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 700, data: {pattern: 1}, remote: target}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - check: {buffer: target, data: {pattern: 1}}
