# mlx4 finds new WQEs by their owner bit. After a reset the old ones must not look new, as they
# once did with libmlx4 (rdma-core commit af7707cec).
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, count: 5}
  - poll: {cq: a, expect: [{wc: {wr_id: 1}, count: 5}]}
  - connect: [a, b]
  - post_send: {qp: a, wr_id: 2, opcode: rdma_write, count: 2}
  - poll: {cq: a, expect: [{wc: {wr_id: 2}, count: 2}]}
  - poll: {cq: a, expect: []}
  - query_qp: {qp: b, rq_psn: 2}
