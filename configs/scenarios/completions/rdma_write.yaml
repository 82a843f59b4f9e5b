# A WRITE changes exactly its bytes at the target, which gets no completion and keeps its receive.
adapter: [connectx-3, connectx-5]
sweep:
  vars.type: [rc, uc]
vars: {type: rc}
qps:
  a: {host: left, type: $type, peer: b}
  b: {host: right, type: $type}
buffers:
  target: {host: right, size: 4KiB, data: {fill: 0xee}}
steps:
  - post_recv: {qp: b, length: 64}
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, length: 3001, data: {pattern: 1}, remote: target, remote_offset: 5}
  - poll:
      cq: a
      expect: [{wc: {wr_id: 1, opcode: rdma_write}, mlx4: {opcode: 0x08}, mlx5: {wqe_opcode: 0x08}}]
  - poll: {cq: b, expect: []}
  - check: {buffer: target, length: 5, data: {fill: 0xee}}
  - check: {buffer: target, offset: 5, length: 3001, data: {pattern: 1}}
  - check: {buffer: target, offset: 3006, data: {fill: 0xee}}
