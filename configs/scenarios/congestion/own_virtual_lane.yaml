# As own_priority, on InfiniBand: the SL chooses a virtual lane, which has credits of its own.
adapter: [connectx-3, connectx-5]
profile:
  link: {infiniband_gbps: 2.5, switch_buffer_bytes: 32KiB, strict_priorities: [5]}
qps:
  a: {host: one, peer: x}
  b: {host: two, peer: y}
  x: {host: sink}
  y: {host: sink}
  urgent: {host: one, peer: urgent_peer, sl: 5}
  urgent_peer: {host: sink, sl: 5}
  plain: {host: one, peer: plain_peer}
  plain_peer: {host: sink}
buffers:
  target: {host: sink, size: 192KiB}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 192KiB, remote: target}
  - post_send: {qp: b, opcode: rdma_write, length: 192KiB, remote: target}
  - wait: 300us
  - ping_pong: {qp: urgent, count: 2, expect: {t_max_us: {max: 30}}}
  - ping_pong: {qp: plain, count: 2, expect: {t_min_us: {min: 100}}}
