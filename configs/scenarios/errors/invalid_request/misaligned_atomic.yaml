# An atomic's address must be a multiple of 8. That is checked before either key.
# The vendor's manual lists this among the causes of an access event.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 64}
steps:
  - post_recv: {qp: b, wr_id: 3, length: 4KiB}
  - post_send: {qp: a, wr_id: 1, opcode: atomic_fetch_and_add, remote: target, remote_offset: 4, lkey: 0xbad00, rkey: 0xbad00}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: rem_inv_req_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x12, vendor_err: 0x8a}
          mlx5: {opcode: 0xd, syndrome: 0x12, vendor_err: 0x8a, hw_err_synd: 0}
          reason: peer_invalid_request
        - wc: {wr_id: 2, status: wr_flush_err}
  - reason: {qp: b, cause: misaligned_atomic, text: "4 bytes past a multiple of 8"}
  - async_event: {host: right, expect: [{type: qp_access_err, qp: b}]}
  - poll: {cq: b, expect: [{wc: {wr_id: 3, status: wr_flush_err}}]}
