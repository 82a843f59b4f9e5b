# Entries 4 and 5 are on an odd lap of four but an even lap of sixteen. libmlx4 once copied them
# with the old owner bit (rdma-core commit 7cad1a1d4).
adapter: [connectx-3, connectx-5]
cqs:
  a: {host: left, cqe: 3}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - repeat:
      times: 4
      steps:
        - post_send: {qp: a, opcode: rdma_write}
        - poll: {cq: a, expect: [{wc: {status: success}}]}
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, count: 2}
  - wait: idle
  - check_ring: {cq: a, index: 4, mlx4: {owner: 1}, mlx5: {owner: 1}}
  - resize_cq: {cq: a, cqe: 15}
  - check_ring: {cq: a, index: 5, mlx4: {owner: 0, wqe_index: 4}, mlx5: {owner: 0, wqe_counter: 4}}
  - poll: {cq: a, expect: [{wc: {wr_id: 1}, count: 2}]}
  - poll: {cq: a, expect: []}
