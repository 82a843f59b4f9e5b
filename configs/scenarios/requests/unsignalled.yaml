# An unsignalled request leaves no CQE. The next CQE's index tells the provider that it is done.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 8}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, data: quiet, remote: target, signaled: false, count: 3}
  - poll: {cq: a, expect: []}
  - check: {buffer: target, data: quiet}
  - post_send: {qp: a, wr_id: 2, opcode: rdma_write}
  - poll: {cq: a, expect: [{wc: {wr_id: 2}, mlx4: {wqe_index: 3}, mlx5: {wqe_counter: 3}}]}
