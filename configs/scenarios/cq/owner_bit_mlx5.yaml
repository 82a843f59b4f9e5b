# Three laps of a four-entry ring, at both entry sizes. The owner bit is the lowest bit of an
# entry's last byte: 0, then 1, then 0. What the lap before left must never look like a completion.
name: owner_bit_mlx5_64
adapter: connectx-5
family: mlx5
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
        - poll: {cq: a, expect: [{mlx5: {owner: 0}}]}
  - check_ring: {cq: a, index: 3, offset: 63, data: {hex: "00"}}
  - repeat:
      times: 4
      steps:
        - poll: {cq: a, expect: []}
        - post_send: {qp: a, opcode: rdma_write}
        - poll: {cq: a, expect: [{mlx5: {owner: 1}}]}
  - check_ring: {cq: a, index: 3, offset: 63, data: {hex: "01"}}
  - repeat:
      times: 4
      steps:
        - poll: {cq: a, expect: []}
        - post_send: {qp: a, opcode: rdma_write}
        - poll: {cq: a, expect: [{mlx5: {owner: 0}}]}
  - check_ring: {cq: a, index: 3, offset: 63, data: {hex: "00"}}
---
name: owner_bit_mlx5_128
adapter: connectx-5
family: mlx5
cqs:
  a: {host: left, cqe: 3, cqe_size: 128}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - repeat:
      times: 4
      steps:
        - poll: {cq: a, expect: []}
        - post_send: {qp: a, opcode: rdma_write}
        - poll: {cq: a, expect: [{mlx5: {owner: 0}}]}
  - check_ring: {cq: a, index: 3, offset: 127, data: {hex: "00"}}
  - repeat:
      times: 4
      steps:
        - poll: {cq: a, expect: []}
        - post_send: {qp: a, opcode: rdma_write}
        - poll: {cq: a, expect: [{mlx5: {owner: 1}}]}
  - check_ring: {cq: a, index: 3, offset: 127, data: {hex: "01"}}
  - repeat:
      times: 4
      steps:
        - poll: {cq: a, expect: []}
        - post_send: {qp: a, opcode: rdma_write}
        - poll: {cq: a, expect: [{mlx5: {owner: 0}}]}
  - check_ring: {cq: a, index: 3, offset: 127, data: {hex: "00"}}
