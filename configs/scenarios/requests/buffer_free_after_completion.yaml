# A UC SEND completes without waiting for its peer, but not before its buffer has been read.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: uc, peer: b}
  b: {host: right, type: uc}
buffers:
  source: {host: left, size: 16KiB, data: {pattern: 1}}
  inbox: {host: right, size: 16KiB}
steps:
  - post_recv: {qp: b, buffer: inbox}
  - post_send: {qp: a, buffer: source}
  - poll: {cq: a, expect: [{wc: {opcode: send}}]}
  - write: {buffer: source, data: {fill: 0}}
  - poll: {cq: b, expect: [{wc: {opcode: recv, byte_len: 16KiB}}]}
  - check: {buffer: inbox, data: {pattern: 1}}
