# An atomic's local buffer must hold eight bytes.
# libmlx5 writes 8 into the WQE whatever the SGE says.
adapter: connectx-3
family: mlx4
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  counter: {host: right, size: 8}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: atomic_fetch_and_add, length: 4, remote: counter}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: loc_len_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x01}
          reason: atomic_length
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: a, state: err}
  - query_qp: {qp: b, state: rts, rq_psn: 0}    # nothing was sent
