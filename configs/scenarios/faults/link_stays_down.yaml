# The peer's link goes down in the middle of the run and stays down.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, retry_cnt: 1}
  b: {host: right, type: rc}
faults:
  - link_down: {host: right, after: 1ms}
steps:
  - post_send: {qp: a, opcode: rdma_write}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - async_event: {host: right, expect: [port_err]}
  - post_send: {qp: a, opcode: rdma_write, count: 2}
  - poll: {cq: a, expect: [{wc: {status: retry_exc_err}}, {wc: {status: wr_flush_err}}]}
