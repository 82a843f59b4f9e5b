# On XRC each request names an SRQ at the peer, and completes in that SRQ's CQ.
adapter: [connectx-3, connectx-5]
srqs:
  first: {host: right, type: xrc}
  second: {host: right, type: xrc}
qps:
  a: {host: left, type: xrc_send, peer: b}
  b: {host: right, type: xrc_recv}
buffers:
  inbox: {host: right, size: 100}
  copy: {host: left, size: 100}
steps:
  - post_recv: {srq: first, wr_id: 1, length: 100}
  - post_recv: {srq: second, wr_id: 2, buffer: inbox}
  - post_send: {qp: a, remote_srq: second, opcode: send, length: 100, data: {pattern: 1}}
  - post_send: {qp: a, remote_srq: first, opcode: send_with_imm, imm_data: 7}
  - post_send: {qp: a, remote_srq: second, opcode: rdma_read, buffer: copy, remote: inbox}
  - poll: {cq: second, expect: [{wc: {wr_id: 2, opcode: recv, byte_len: 100, qp: b}}]}
  - poll: {cq: first, expect: [{wc: {wr_id: 1, imm_data: 7, byte_len: 0, qp: b}}]}
  - poll: {cq: a, expect: [{wc: {opcode: send}, count: 2}, {wc: {opcode: rdma_read}}]}
  - check: {buffer: copy, data: {pattern: 1}}
