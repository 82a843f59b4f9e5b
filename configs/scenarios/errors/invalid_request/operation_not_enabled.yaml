# The region allows a WRITE, but the target QP's access flags do not.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc, access: [remote_read]}
buffers:
  target: {host: right, size: 64}
steps:
  - post_recv: {qp: b, wr_id: 3, length: 4KiB}
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, data: hello, remote: target}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: rem_inv_req_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x12, vendor_err: 0x8a}
          mlx5: {opcode: 0xd, syndrome: 0x12, vendor_err: 0x8a, hw_err_synd: 0}
          reason: peer_invalid_request
        - wc: {wr_id: 2, status: wr_flush_err}
  - reason: {qp: b, cause: operation_not_enabled, text: "lack remote_write"}
  - async_event: {host: right, expect: [{type: qp_req_err, qp: b}]}
  - poll: {cq: b, expect: [{wc: {wr_id: 3, status: wr_flush_err}}]}
  - check: {buffer: target, data: {fill: 0}}
