# Destroying a QP moves the other's CQEs over the ring's end, where their owner bit must change.
# libmlx4 once left it (rdma-core commit 81b83b34f).
adapter: [connectx-3, connectx-5]
cqs:
  both: {host: left, cqe: 7}
qps:
  a: {host: left, type: rc, peer: x, cq: both}
  b: {host: left, type: rc, peer: y, cq: both}
  x: {host: right, type: rc}
  y: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: rdma_write, count: 6}
  - poll: {cq: both, expect: [{wc: {qp: a}, count: 6}]}
  - post_send: {qp: b, wr_id: 1, opcode: rdma_write, count: 2}    # entries 6 and 7
  - wait: idle
  - post_send: {qp: a, opcode: rdma_write, count: 2}              # 0 and 1 of the next lap
  - wait: idle
  - destroy: {qp: a}
  - post_send: {qp: b, wr_id: 2, opcode: rdma_write}
  - poll: {cq: both, expect: [{wc: {qp: b, wr_id: 1}, count: 2}, {wc: {qp: b, wr_id: 2}}]}
  - poll: {cq: both, expect: []}
