# The sample program of the vendor's manual, run without a receive. The sender fails at once; the
# receiver sees nothing. From https://github.com/davidsajare/david-share (GPUs, notes on RDMA).
adapter: connectx-5
family: mlx5
qps:
  a: {host: left, type: rc, peer: b, rnr_retry: 0}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: send, length: 16}
  - poll: {cq: a, expect: [{wc: {status: rnr_retry_exc_err, vendor_err: 0x87}}]}
  - reason: {qp: b, cause: no_receive}    # the port's out_of_buffer counter rose by one
  - reason: {count: 0}
  - poll: {cq: b, expect: []}
  - async_event: {host: right, expect: []}
