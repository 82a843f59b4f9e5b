# A signalled WRITE with immediate and one SGE, which hardware took and an early Soft-RoCE
# refused: https://github.com/SoftRoCE/librxe-dev/issues/15
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 64}
steps:
  - post_recv: {qp: b}
  - post_send: {qp: a, opcode: rdma_write_with_imm, imm_data: 1, data: hello, remote: target}
  - poll: {cq: a, expect: [{wc: {status: success, opcode: rdma_write}}]}
  - poll: {cq: b, expect: [{wc: {opcode: recv_rdma_with_imm, imm_data: 1, byte_len: 5}}]}
  - check: {buffer: target, data: hello}
