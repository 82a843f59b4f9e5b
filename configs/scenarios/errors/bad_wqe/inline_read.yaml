# A READ has nowhere to put its response if its SGE is inline. Both providers post it anyway.
# libmlx4 prints a line for this syndrome, with the WQE index shifted by 16 bits: an old bug of
# its own. The CQE has the true index.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  source: {host: right, size: 64}
steps:
  - post_send: {qp: a, opcode: rdma_write, signaled: false, count: 5}
  - post_send: {qp: a, wr_id: 1, opcode: rdma_read, length: 8, remote: source, inline: true}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: loc_qp_op_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x02, wqe_index: 5}
          mlx5: {opcode: 0xd, syndrome: 0x02, wqe_opcode: 0x10, wqe_counter: 5}
          reason: {cause: inline_response_buffer, text: wr_id 1}
        - wc: {wr_id: 2, status: wr_flush_err}
  - mlx4:
      - output: local QP operation err
      - output: WQE index 5    # and then 0000
      - output: opcode = 5e
