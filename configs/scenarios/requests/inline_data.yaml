# Inline data is copied during the post: it needs no key, and its buffer is free at once.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  source: {host: left, data: as posted}
  target: {host: right, size: 64}
steps:
  - post_send: {qp: a, opcode: rdma_write, buffer: source, lkey: 0xbad, inline: true, remote: target}
  - write: {buffer: source, data: rewritten}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - check: {buffer: target, data: as posted}
