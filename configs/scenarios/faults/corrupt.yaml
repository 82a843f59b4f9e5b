# A packet with a wrong ICRC is dropped before it touches memory, and is sent again.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 64}
faults:
  - corrupt: {host: left, nth: 1}
steps:
  - post_send: {qp: a, opcode: rdma_write, data: intact, remote: target}
  - reason: {host: right, cause: bad_icrc}
  - check: {buffer: target, data: {fill: 0}}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - check: {buffer: target, data: intact}
