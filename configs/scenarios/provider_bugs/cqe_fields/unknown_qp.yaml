# A poll fails on a CQE whose QP the provider does not know. That entry is consumed all the same,
# which libmlx4 once did not tell the adapter (rdma-core commit ed13892a5). If it had not here,
# the fifth completion would overrun the ring of four.
adapter: connectx-3
family: mlx4
cqs:
  a: {host: left, cqe: 3}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: rdma_write, count: 4}
  - wait: idle
  - write_cqe: {cq: a, index: 0, offset: 32, data: {hex: 0000abcd}}
  - poll: {cq: a, expect: [], then_fails: true}
  - post_send: {qp: a, opcode: rdma_write}
  - async_event: {host: left, expect: []}
  - poll: {cq: a, expect: [{wc: {status: success}, count: 4}]}
