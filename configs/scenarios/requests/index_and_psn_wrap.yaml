# The 16-bit WQE index and the 24-bit PSN both wrap in the middle of a run of unsignalled
# requests. libmlx4 once lost count of its send queue there (rdma-core commit 919c3773f).
adapter: [connectx-3, connectx-5]
vars:
  hundred:
    - {wr_id: 1, opcode: rdma_write, signaled: false, count: 99}
    - {wr_id: 2, opcode: rdma_write}
qps:
  a: {host: left, type: rc, peer: b, psn: 0xfefff0}   # 65552 before the wrap
  b: {host: right, type: rc}
steps:
  - repeat:
      times: 654
      steps:
        - post_send: {qp: a, requests: $hundred}
        - poll: {cq: a, expect: [{wc: {wr_id: 2}}]}
  - post_send: {qp: a, requests: $hundred}
  - poll: {cq: a, expect: [{wc: {wr_id: 2}, mlx4: {wqe_index: 65499}, mlx5: {wqe_counter: 65499}}]}
  - query_qp: {qp: b, rq_psn: 0xffffcc}
  - post_send: {qp: a, requests: $hundred}
  - poll: {cq: a, expect: [{wc: {wr_id: 2}, mlx4: {wqe_index: 63}, mlx5: {wqe_counter: 63}}]}
  - query_qp: {qp: a, sq_psn: 48}
  - query_qp: {qp: b, rq_psn: 48}
  - post_send: {qp: a, requests: $hundred}            # fits only if the provider freed all slots
  - poll: {cq: a, expect: [{wc: {wr_id: 2}, mlx4: {wqe_index: 163}, mlx5: {wqe_counter: 163}}]}
  - reason: {count: 0}
