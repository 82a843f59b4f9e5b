# Three laps of a four-entry ring, at both entry sizes. The owner bit is the top bit of an
# entry's last byte: 0, then 1, then 0. What the lap before left must never look like a completion.
name: owner_bit_mlx4_32
adapter: connectx-3
family: mlx4
profile: {cqe_size: 32}
cqs:
  a: {host: left, cqe: 3, cqe_size: 32}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - repeat:
      times: 4
      steps:
        - poll: {cq: a, expect: []}
        - post_send: {qp: a, opcode: rdma_write}
        - poll: {cq: a, expect: [{mlx4: {owner: 0}}]}
  - check_ring: {cq: a, index: 3, offset: 31, data: {hex: "48"}}
  - repeat:
      times: 4
      steps:
        - poll: {cq: a, expect: []}
        - post_send: {qp: a, opcode: rdma_write}
        - poll: {cq: a, expect: [{mlx4: {owner: 1}}]}
  - check_ring: {cq: a, index: 3, offset: 31, data: {hex: "c8"}}
  - repeat:
      times: 4
      steps:
        - poll: {cq: a, expect: []}
        - post_send: {qp: a, opcode: rdma_write}
        - poll: {cq: a, expect: [{mlx4: {owner: 0}}]}
  - check_ring: {cq: a, index: 3, offset: 31, data: {hex: "48"}}
---
name: owner_bit_mlx4_64
adapter: connectx-3
family: mlx4
profile: {cqe_size: 64}
cqs:
  a: {host: left, cqe: 3, cqe_size: 64}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - repeat:
      times: 4
      steps:
        - poll: {cq: a, expect: []}
        - post_send: {qp: a, opcode: rdma_write}
        - poll: {cq: a, expect: [{mlx4: {owner: 0}}]}
  - check_ring: {cq: a, index: 3, offset: 63, data: {hex: "48"}}
  - repeat:
      times: 4
      steps:
        - poll: {cq: a, expect: []}
        - post_send: {qp: a, opcode: rdma_write}
        - poll: {cq: a, expect: [{mlx4: {owner: 1}}]}
  - check_ring: {cq: a, index: 3, offset: 63, data: {hex: "c8"}}
  - repeat:
      times: 4
      steps:
        - poll: {cq: a, expect: []}
        - post_send: {qp: a, opcode: rdma_write}
        - poll: {cq: a, expect: [{mlx4: {owner: 0}}]}
  - check_ring: {cq: a, index: 3, offset: 63, data: {hex: "48"}}
