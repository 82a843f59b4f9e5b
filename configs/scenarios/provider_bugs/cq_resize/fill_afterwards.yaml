# A resize uses up an index for a CQE of its own. libmlx4 once did not tell the adapter that it had
# consumed it, so a full CQ overran (rdma-core commit 0130a147b). The adapter judges by that record.
adapter: connectx-3
family: mlx4
cqs:
  a: {host: left, cqe: 3}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - resize_cq: {cq: a, cqe: 7}
  - post_send: {qp: a, opcode: rdma_write, count: 8}
  - async_event: {host: left, expect: []}
  - post_send: {qp: a, opcode: rdma_write}
  - async_event: {host: left, expect: [{type: cq_err, cq: a}]}
