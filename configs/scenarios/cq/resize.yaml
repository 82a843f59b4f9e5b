# A CQ grows and shrinks with completions pending. None is lost, and they keep their order.
adapter: [connectx-3, connectx-5]
cqs:
  a: {host: left, cqe: 7}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, count: 5}
  - wait: idle
  - resize_cq: {cq: a, cqe: 31}
  - post_send: {qp: a, wr_id: 2, opcode: rdma_write, count: 20}
  - wait: idle
  - poll: {cq: a, expect: [{wc: {wr_id: 1}, count: 5}, {wc: {wr_id: 2}, count: 18}]}
  - resize_cq: {cq: a, cqe: 3}
  - post_send: {qp: a, wr_id: 3, opcode: rdma_write}
  - poll: {cq: a, expect: [{wc: {wr_id: 2}, count: 2}, {wc: {wr_id: 3}}]}
  - poll: {cq: a, expect: []}
  - async_event: {host: left, expect: []}
