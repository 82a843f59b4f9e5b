# One byte more than the adapter's largest message, 1 GiB. The buffers cost nothing unwritten.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  source: {host: left, size: 1073741825}
  target: {host: right, size: 2GiB}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, buffer: source, remote: target}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: loc_len_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x01, vendor_err: 0x69}
          mlx5: {opcode: 0xd, syndrome: 0x01}
          reason: {cause: message_too_long, text: "1073741825 bytes"}
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: a, state: err}
  - query_qp: {qp: b, state: rts, rq_psn: 0}    # nothing was sent
