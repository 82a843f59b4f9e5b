# Two hosts write to one over Ethernet without flow control. The switch drops what its buffers
# cannot hold, and RC sends it again.
adapter: [connectx-3, connectx-5]
link: ethernet
profile: {link: {pfc: false, switch_buffer_bytes: 4KiB}}
qps:
  a: {host: one, type: rc, peer: x}
  b: {host: two, type: rc, peer: y}
  x: {host: server, type: rc}
  y: {host: server, type: rc}
buffers:
  first: {host: server, size: 32KiB}
  second: {host: server, size: 32KiB}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 32KiB, data: {pattern: 1}, remote: first}
  - post_send: {qp: b, opcode: rdma_write, length: 32KiB, data: {pattern: 2}, remote: second}
  - reason: buffer_overflow
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - poll: {cq: b, expect: [{wc: {status: success}}]}
  - check: {buffer: first, data: {pattern: 1}}
  - check: {buffer: second, data: {pattern: 2}}
