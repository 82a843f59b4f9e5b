# A READ's local key is checked when the response comes.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  gone: {host: left, size: 128}
  source: {host: right, size: 128}
steps:
  - destroy: {buffer: gone}
  - post_send: {qp: a, wr_id: 1, opcode: rdma_read, buffer: gone, remote: source}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: loc_prot_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x04}
          mlx5: {opcode: 0xd, syndrome: 0x04, vendor_err: 0x32, hw_err_synd: 0x93}
          reason: scatter_freed_key
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: b, state: rts}    # it answered, and knows of no error
