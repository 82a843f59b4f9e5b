# The responder starts one PSN ahead. It takes a READ of two packets for a duplicate, but one that
# reaches past all that it has answered.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, peer: b, psn: 0, mtu: 1024, timeout: 8, retry_cnt: 0}
  b: {host: right, rq_psn: 1, mtu: 1024}
buffers:
  source: {host: right, size: 2KiB}
steps:
  - post_send: {qp: a, opcode: rdma_read, length: 2KiB, remote: source}
  - reason: unanswerable_duplicate
  - poll: {cq: a, expect: [{wc: {status: retry_exc_err}}]}
