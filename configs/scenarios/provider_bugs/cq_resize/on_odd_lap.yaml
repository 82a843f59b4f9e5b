# A resize while the consumer is on an odd lap, with entries pending past the ring's end. libmlx4
# once miscounted them, or never stopped counting (rdma-core commit 65585f680).
adapter: [connectx-3, connectx-5]
cqs:
  a: {host: left, cqe: 3}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - repeat:
      times: 7
      steps:
        - post_send: {qp: a, opcode: rdma_write}
        - poll: {cq: a, expect: [{wc: {status: success}}]}
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, count: 3}
  - wait: idle
  - resize_cq: {cq: a, cqe: 7}
  - post_send: {qp: a, wr_id: 2, opcode: rdma_write}
  - poll: {cq: a, expect: [{wc: {wr_id: 1}, count: 3}, {wc: {wr_id: 2}}]}
  - poll: {cq: a, expect: []}
