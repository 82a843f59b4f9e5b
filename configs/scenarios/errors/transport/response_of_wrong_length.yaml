# The responder has the smaller MTU. Its first packet is of the right kind but too short, which
# the specification calls a length error.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, mtu: 1024}
  b: {host: right, type: rc, mtu: 512}
buffers:
  source: {host: right, size: 2KiB}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_read, length: 2KiB, remote: source}
  - poll: {cq: a, expect: [{wc: {wr_id: 1, status: loc_len_err}, reason: {text: 512 bytes}}]}
  - query_qp: {qp: a, state: err}
