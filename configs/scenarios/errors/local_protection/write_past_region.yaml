# The second SGE of a WRITE runs past the end of its region.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  short: {host: left, size: 8KiB, region: 512}
  target: {host: right, size: 8KiB}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, remote: target, sges: [{length: 8}, {buffer: short, length: 520}]}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: loc_prot_err}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x04}
          mlx5: {opcode: 0xd, syndrome: 0x04, vendor_err: 0x53, hw_err_synd: 0x9d}
          reason: {cause: gather_out_of_bounds, text: "SGE 1 of wr_id 1 ends 8 bytes past its region"}
        - wc: {wr_id: 2, status: wr_flush_err}
  - query_qp: {qp: a, state: err}
  - query_qp: {qp: b, state: rts, rq_psn: 0}    # nothing was sent
