# Told to ignore overruns, an mlx5 CQ writes its second lap over entries that nobody polled.
adapter: connectx-5
family: mlx5
cqs:
  a: {host: left, cqe: 3, ignore_overrun: true}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: rdma_write, count: 6}
  - async_event: {host: left, expect: []}
  - check_ring: {cq: a, index: 1, mlx5: {wqe_counter: 5, owner: 1}}
  - check_ring: {cq: a, index: 2, mlx5: {wqe_counter: 2, owner: 0}}
  - query_qp: {qp: a, state: rts}
