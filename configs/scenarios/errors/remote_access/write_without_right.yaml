# A WRITE to a region that may only be read.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 64, access: [local_write, remote_read]}
steps:
  - post_recv: {qp: b, wr_id: 3, length: 4KiB}
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, data: hello, remote: target}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: rem_access_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x13, vendor_err: 0x88}
          mlx5: {opcode: 0xd, syndrome: 0x13, vendor_err: 0x88, hw_err_synd: 0}
          reason: peer_access_error
        - wc: {wr_id: 2, status: wr_flush_err}
  - reason: {qp: b, cause: remote_no_right, text: "lacks remote_write"}
  - async_event: {host: right, expect: [{type: qp_access_err, qp: b}]}
  - poll: {cq: b, expect: [{wc: {wr_id: 3, status: wr_flush_err}}]}
  - check: {buffer: target, data: {fill: 0}}
