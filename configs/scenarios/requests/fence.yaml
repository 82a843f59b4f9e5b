# A fenced WRITE waits for the READ before it, so it can pass on what the READ brought.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  relay: {host: left, size: 4KiB}
  source: {host: right, size: 4KiB, data: {pattern: 1}}
  target: {host: right, size: 4KiB}
steps:
  - post_send:
      qp: a
      requests:
        - {opcode: rdma_read, buffer: relay, remote: source}
        - {opcode: rdma_write, buffer: relay, remote: target, fence: true}
  - poll: {cq: a, expect: [{wc: {opcode: rdma_read}}, {wc: {opcode: rdma_write}}]}
  - check: {buffer: target, data: {pattern: 1}}
