# A message is one byte longer than its receive. Nothing is written past the SGE.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  inbox: {host: right, size: 4KiB}
steps:
  - post_recv: {qp: b, wr_id: 3, buffer: inbox, length: 2000}
  - post_recv: {qp: b, wr_id: 4, length: 4KiB}
  - post_send: {qp: a, wr_id: 1, opcode: send, length: 2001, data: {fill: 1}}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: b
      expect:
        - wc: {wr_id: 3, status: loc_len_err}
          mlx4: {opcode: 0x1e, is_send: false, syndrome: 0x01, vendor_err: 0xd7}
          mlx5: {opcode: 0xe, syndrome: 0x01}
          reason: {cause: receive_too_small, text: "2001 bytes came for wr_id 3, which holds 2000"}
        - wc: {wr_id: 4, status: wr_flush_err}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: rem_inv_req_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x12, vendor_err: 0x8a}
          mlx5: {opcode: 0xd, syndrome: 0x12, vendor_err: 0x8a, hw_err_synd: 0}
          reason: peer_invalid_request
        - wc: {wr_id: 2, status: wr_flush_err}
  - check: {buffer: inbox, offset: 2000, data: {fill: 0}}
  - async_event: {host: right, expect: []}    # the completion is the report
