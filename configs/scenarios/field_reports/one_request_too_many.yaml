# A list one longer than the send queue's capacity is posted up to its last request. Expected of
# ConnectX-3 and -4 by https://github.com/google/rdma-unit-test (unit/qp_test.cc).
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, max_send_wr: 31, max_send_sge: 1, max_inline_data: 0}
  b: {host: right, type: rc}
steps:
  - mlx4:
      - query_qp: {qp: a, max_send_wr: 31}
      - post_send: {qp: a, opcode: rdma_write, count: 32, errno: ENOMEM, bad_wr: 31}
      - poll: {cq: a, expect: [{wc: {status: success}, count: 31}]}
  - mlx5:    # libmlx5 rounds the capacity up
      - query_qp: {qp: a, max_send_wr: 32}
      - post_send: {qp: a, opcode: rdma_write, count: 33, errno: ENOMEM, bad_wr: 32}
      - poll: {cq: a, expect: [{wc: {status: success}, count: 32}]}
  - poll: {cq: a, expect: []}
