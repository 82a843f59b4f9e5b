# A DCI does all that RC does. A receive names the DCT, and the DCI that it came from.
adapter: connectx-5
family: mlx5
sweep: {link: [infiniband, ethernet]}
srqs:
  pool: {host: right}
qps:
  a: {host: left, type: dci}
  t: {host: right, type: dct, srq: pool, dc_key: 0x123456789abcdef0}
buffers:
  local: {host: left, size: 5000}
  inbox: {host: right, size: 3000}
  target: {host: right, size: 5000}
  counter: {host: right, data: {u64: 40}}
steps:
  - post_recv: {srq: pool, requests: [{wr_id: 1, buffer: inbox}, {wr_id: 2}]}
  - post_send:
      qp: a
      requests:
        - {to: t, opcode: send, length: 3000, data: {pattern: 1}}
        - {to: t, opcode: rdma_write_with_imm, imm_data: 7, length: 5000, data: {pattern: 2}, remote: target}
        - {to: t, opcode: rdma_read, buffer: local, remote: target}
  - poll:
      cq: t
      expect:
        - {wc: {wr_id: 1, qp: t, src_qp: a, opcode: recv, byte_len: 3000}}
        - {wc: {wr_id: 2, qp: t, opcode: recv_rdma_with_imm, imm_data: 7, byte_len: 5000}}
  - poll: {cq: a, expect: [{wc: {opcode: send}}, {wc: {opcode: rdma_write}}, {wc: {opcode: rdma_read}}]}
  - check: {buffer: inbox, data: {pattern: 1}}
  - check: {buffer: local, data: {pattern: 2}}
  - post_send: {qp: a, to: t, opcode: atomic_fetch_and_add, compare_add: 2, buffer: local, length: 8, remote: counter}
  - poll: {cq: a, expect: [{wc: {opcode: fetch_add}}]}
  - check: {buffer: local, data: {u64: 40}}
  - check: {buffer: counter, data: {u64: 42}}
