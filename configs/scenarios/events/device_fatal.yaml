# After a fatal error the adapter answers nothing, so its peer runs out of retries.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, retry_cnt: 1}
  b: {host: right, type: rc}
steps:
  - inject: {fatal: right}
  - async_event: {host: right, expect: [device_fatal]}
  - post_send: {qp: a, opcode: rdma_write}
  - poll: {cq: a, expect: [{wc: {status: retry_exc_err}}]}
