# A cable that loses, delays and doubles a share of all packets. A seed always hits the same
# ones, and the data arrives intact whichever they are.
adapter: [connectx-3, connectx-5]
sweep:
  seed: [1, 2]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  copy: {host: left, size: 32KiB}
  target: {host: right, size: 32KiB}
faults:
  - drop: {share: 3%}
  - delay: {share: 3%, by: 1us, jitter: 5us}
  - duplicate: {share: 3%}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 32KiB, data: {pattern: 1}, remote: target}
  - post_send: {qp: a, opcode: rdma_read, buffer: copy, remote: target}
  - poll: {cq: a, expect: [{wc: {opcode: rdma_write}}, {wc: {opcode: rdma_read}}]}
  - check: {buffer: copy, data: {pattern: 1}}
