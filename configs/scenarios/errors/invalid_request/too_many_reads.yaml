# The requester allows itself more READs in flight than the responder has room for.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, max_rd_atomic: 4}
  b: {host: right, type: rc, max_dest_rd_atomic: 1}
buffers:
  source: {host: right, size: 64KiB}
steps:
  - post_send: {qp: a, opcode: rdma_read, length: 64KiB, remote: source, count: 3}
  - poll:
      cq: a
      expect: [{wc: {status: success}}, {wc: {status: rem_inv_req_err}}, {wc: {status: wr_flush_err}}]
  - reason: {qp: b, cause: too_many_reads}
  - async_event: {host: right, expect: [{type: qp_access_err, qp: b}]}
