# One SGE for a buffer of which its region holds only the first half: the WRITE fails, and what
# follows is flushed. https://github.com/spdk/spdk/issues/500
adapter: connectx-5
family: mlx5
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  split: {host: left, size: 8KiB, region: 4KiB}
  target: {host: right, size: 8KiB}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, buffer: split, length: 8KiB, remote: target}
  - post_send: {qp: a, wr_id: 2, opcode: send}
  - poll:
      cq: a
      expect:
        - {wc: {wr_id: 1, status: loc_prot_err, vendor_err: 0x53}, reason: gather_out_of_bounds}
        - {wc: {wr_id: 2, status: wr_flush_err}}
  - query_qp: {qp: a, state: err}
