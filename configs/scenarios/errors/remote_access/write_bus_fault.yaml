# The target's own bus refuses a WRITE. With no receive to report it, the QP raises a fatal event.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  blocked: {host: right, size: 64}
steps:
  - revoke_dma: blocked
  - post_send: {qp: a, opcode: rdma_write, data: hello, remote: blocked}
  - poll: {cq: a, expect: [{wc: {status: rem_op_err}, reason: peer_operation_error}]}
  - reason: {qp: b, cause: remote_write_bus_fault}
  - async_event: {host: right, expect: [{type: qp_fatal, qp: b}]}
  - query_qp: {qp: b, state: err}
