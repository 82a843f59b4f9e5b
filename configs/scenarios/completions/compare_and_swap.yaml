# Compare-and-swap returns the old value whether or not it swaps. A mismatch is no error.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  old: {host: left, size: 8}
  lock: {host: right, data: {u64: 5}}
steps:
  - post_send: {qp: a, opcode: atomic_cmp_and_swp, compare_add: 4, swap: 9, buffer: old, remote: lock}
  - poll:
      cq: a
      expect: [{wc: {opcode: comp_swap, byte_len: 8}, mlx4: {opcode: 0x11}, mlx5: {wqe_opcode: 0x11}}]
  - check: {buffer: old, data: {u64: 5}}
  - check: {buffer: lock, data: {u64: 5}}
  - post_send: {qp: a, opcode: atomic_cmp_and_swp, compare_add: 5, swap: 9, buffer: old, remote: lock}
  - poll: {cq: a, expect: [{wc: {opcode: comp_swap}}]}
  - check: {buffer: old, data: {u64: 5}}
  - check: {buffer: lock, data: {u64: 9}}
