# Every kind of receive can come from an SRQ. The CQE names the QP and the SRQ's WQE.
adapter: [connectx-3, connectx-5]
srqs:
  pool: {host: right}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc, srq: pool}
  c: {host: left, type: ud}
  d: {host: right, type: ud, srq: pool, cq: b}
buffers:
  target: {host: right, size: 64}
steps:
  - post_recv: {srq: pool, requests: [{wr_id: 1, length: 200}, {wr_id: 2}, {wr_id: 3, length: 200}]}
  - post_send: {qp: a, opcode: send, length: 100}
  - post_send: {qp: a, opcode: rdma_write_with_imm, imm_data: 7, length: 64, remote: target}
  - poll:
      cq: b
      expect:
        - {wc: {wr_id: 1, qp: b, opcode: recv, byte_len: 100}, mlx4: {wqe_index: 0}, mlx5: {wqe_counter: 0}}
        - {wc: {wr_id: 2, qp: b, opcode: recv_rdma_with_imm}, mlx4: {wqe_index: 1}, mlx5: {wqe_counter: 1}}
  - post_send: {qp: c, to: d, opcode: send_with_imm, imm_data: 8, length: 100}
  - poll: {cq: b, expect: [{wc: {wr_id: 3, qp: d, src_qp: c, imm_data: 8, byte_len: 140}}]}
