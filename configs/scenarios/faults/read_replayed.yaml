# A READ loses a packet of its response and asks again for the rest, across the PSN's wrap.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, psn: 0xfffffd}
  b: {host: right, type: rc}
buffers:
  copy: {host: left, size: 6000}
  source: {host: right, size: 6000, data: {pattern: 1}}
faults:
  - drop: {packet: read_response_middle, nth: 2}
steps:
  - post_send: {qp: a, opcode: rdma_read, buffer: copy, remote: source}
  - poll: {cq: a, expect: [{wc: {opcode: rdma_read, byte_len: 6000}}]}
  - check: {buffer: copy, data: {pattern: 1}}
  - reason: injected_drop
  - query_qp: {qp: b, rq_psn: 3}
