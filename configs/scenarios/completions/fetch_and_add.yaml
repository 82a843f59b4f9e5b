# Fetch-and-add works on all 64 bits, in the target's byte order, and returns the old value.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  old: {host: left, size: 8}
  counter: {host: right, data: {u64: 0xffffffff}}
steps:
  - post_send: {qp: a, opcode: atomic_fetch_and_add, compare_add: 2, buffer: old, remote: counter}
  - poll:
      cq: a
      expect: [{wc: {opcode: fetch_add, byte_len: 8}, mlx4: {opcode: 0x12}, mlx5: {wqe_opcode: 0x12}}]
  - check: {buffer: old, data: {u64: 0xffffffff}}
  - check: {buffer: counter, data: {u64: 0x100000001}}
