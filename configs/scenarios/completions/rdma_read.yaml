# A READ's completion counts the bytes that came back. Each response packet takes a PSN.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  copy: {host: left, size: 2500}
  source: {host: right, size: 4KiB, data: {pattern: 1}}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_read, buffer: copy, remote: source, remote_offset: 100}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, opcode: rdma_read, byte_len: 2500}
          mlx4: {opcode: 0x10, byte_cnt: 2500}
          mlx5: {opcode: 0, wqe_opcode: 0x10, byte_cnt: 2500}
  - check: {buffer: copy, data: {pattern: 1, from: 100}}
  - poll: {cq: b, expect: []}
  - query_qp: {qp: b, rq_psn: 3}
