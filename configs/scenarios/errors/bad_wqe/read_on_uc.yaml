# UC has no READ. Both providers post one all the same. Only the send queue fails.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: uc, peer: b}
  b: {host: right, type: uc}
buffers:
  source: {host: right, size: 64}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_read, length: 64, remote: source}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: loc_qp_op_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x02}
          mlx5: {opcode: 0xd, syndrome: 0x02}
          reason: opcode_not_for_service
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: a, state: sqe}
