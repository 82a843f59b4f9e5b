# A QP is destroyed between two polls of one batch. libmlx5 once
# kept a pointer to the old one (rdma-core commit 8452205e7).
adapter: connectx-5
family: mlx5
cqs:
  both: {host: left, single_threaded: true}
qps:
  a: {host: left, type: rc, peer: x, cq: both}
  b: {host: left, type: rc, peer: y, cq: both}
  x: {host: right, type: rc}
  y: {host: right, type: rc}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, count: 2}
  - wait: idle
  - post_send: {qp: b, wr_id: 2, opcode: rdma_write, count: 2}
  - wait: idle
  - poll: {cq: both, keep_batch: true, expect: [{wc: {qp: a, wr_id: 1}}]}
  - destroy: {qp: a}
  - poll: {cq: both, expect: [{wc: {qp: b, wr_id: 2}, count: 2}]}
  - poll: {cq: both, expect: []}
