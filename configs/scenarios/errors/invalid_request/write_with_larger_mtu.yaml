# The ends disagree on the path MTU. Short messages would pass; this one does not.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, mtu: 2048}
  b: {host: right, type: rc, mtu: 1024}
buffers:
  target: {host: right, size: 4KiB}
steps:
  - post_recv: {qp: b, wr_id: 3, length: 4KiB}
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, length: 4KiB, data: {fill: 1}, remote: target}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: rem_inv_req_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x12, vendor_err: 0x8a}
          mlx5: {opcode: 0xd, syndrome: 0x12, vendor_err: 0x8a, hw_err_synd: 0}
          reason: peer_invalid_request
        - wc: {wr_id: 2, status: wr_flush_err}
  - reason: {qp: b, cause: packet_length, text: "path MTU of 1024"}
  - async_event: {host: right, expect: [{type: qp_access_err, qp: b}]}
  - poll: {cq: b, expect: [{wc: {wr_id: 3, status: wr_flush_err}}]}
  - check: {buffer: target, data: {fill: 0}}
