# A short READ's data comes in a 128-byte entry: up to 32 bytes in its second half, up to 64 in its
# first. libmlx5 copies it from the wrong place until rdma-core commit 45184d2c8, of 2026. So this
# checks the ring; add `check: {buffer: copy, data: {pattern: 1}}` to see whether yours has the bug.
adapter: connectx-5
family: mlx5
cqs:
  a: {host: left, cqe_size: 128}
qps:
  a: {host: left, type: rc, peer: b, scatter_to_cqe: true}
  b: {host: right, type: rc}
buffers:
  copy: {host: left, size: 64}
  source: {host: right, size: 64, data: {pattern: 1}}
  counter: {host: right, size: 8, data: {u64: 0x1122334455667788}}
steps:
  - post_send: {qp: a, opcode: rdma_read, buffer: copy, length: 32, remote: source}
  - post_send: {qp: a, opcode: atomic_fetch_and_add, buffer: copy, length: 8, remote: counter}
  - post_send: {qp: a, opcode: rdma_read, buffer: copy, length: 64, remote: source}
  - poll: {cq: a, expect: [{mlx5: {format: 1}, count: 2}, {mlx5: {format: 2}}]}
  - check_ring: {cq: a, index: 0, offset: 64, length: 32, data: {pattern: 1}}
  # In a CQE an atomic's reply is big-endian, which is how UCX reads it there.
  - check_ring: {cq: a, index: 1, offset: 64, length: 8, data: {hex: 11 22 33 44 55 66 77 88}}
  - check_ring: {cq: a, index: 2, offset: 0, length: 64, data: {pattern: 1}}
