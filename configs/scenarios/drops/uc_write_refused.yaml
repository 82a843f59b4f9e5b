# On UC a WRITE with a bad rkey is dropped, and both QPs carry on.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: uc, peer: b}
  b: {host: right, type: uc}
steps:
  - post_send: {qp: a, opcode: rdma_write, data: hello, rkey: 0x12345678}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - reason: {qp: b, cause: remote_unknown_key}
  - query_qp: {qp: b, state: rts}
