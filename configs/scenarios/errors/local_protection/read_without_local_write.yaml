# A READ into a region that the adapter may not write.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  constant: {host: left, size: 128, access: []}
  source: {host: right, size: 128, data: {fill: 1}}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_read, buffer: constant, remote: source}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: loc_prot_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x04}
          mlx5: {opcode: 0xd, syndrome: 0x04}
          reason: {cause: scatter_no_right, text: "lacks local_write"}
        - wc: {wr_id: 2, status: wr_flush_err}
  - check: {buffer: constant, data: {fill: 0}}
  - query_qp: {qp: b, state: rts}    # it answered, and knows of no error
