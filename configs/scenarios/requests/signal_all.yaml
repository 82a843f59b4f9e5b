# On a QP with sq_sig_all every request completes, whatever its flag says.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, sq_sig_all: true}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: rdma_write, signaled: false, count: 3}
  - poll: {cq: a, expect: [{wc: {opcode: rdma_write}, count: 3}]}
