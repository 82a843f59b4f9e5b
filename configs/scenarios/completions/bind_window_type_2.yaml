# A type 2 window is bound by a work request, in order with the SEND that announces it.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  copy: {host: left, size: 6}
  private: {host: right, data: not yours; shared, access: [mw_bind]}
windows:
  grant: {host: right, type: 2}
steps:
  - post_recv: {qp: a, length: 64}
  - post_send:
      qp: b
      requests:
        - {wr_id: 1, opcode: bind_mw, window: grant, buffer: private, offset: 11, access: remote_read}
        - {wr_id: 2, opcode: send, data: ready}
  - poll: {cq: a, expect: [{wc: {opcode: recv}}]}
  - post_send: {qp: a, opcode: rdma_read, buffer: copy, remote: grant}
  - poll: {cq: a, expect: [{wc: {opcode: rdma_read, byte_len: 6}}]}
  - check: {buffer: copy, data: shared}
  - poll: {cq: b, expect: [{wc: {wr_id: 1, opcode: bind_mw}}, {wc: {wr_id: 2, opcode: send}}]}
