# The sender starts afresh, with its old PSN, while the target is in the middle of a WRITE. The
# new first packet passes for a duplicate, and the next does not fit the old length.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 2KiB}
faults:
  - drop: {packet: write_last, count: 1}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 1500, remote: target}
  - wait: 100us
  - connect: [a]
  - post_send: {qp: a, opcode: rdma_write, length: 2000, remote: target}
  - poll: {cq: a, expect: [{wc: {status: rem_inv_req_err}}]}
  - reason: {qp: b, cause: write_length, text: got 976 bytes for a write that had 476 left}
  - async_event: {host: right, expect: [{type: qp_access_err, qp: b}]}
