# Up to 32 received bytes travel in the CQE itself, and libmlx5 copies them out when it polls.
adapter: connectx-5
family: mlx5
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  inbox: {host: right, size: 64}
steps:
  - post_recv: {qp: b, buffer: inbox, count: 2}
  - post_send: {qp: a, length: 32, data: {pattern: 1}}
  - wait: idle
  - check_ring: {cq: b, length: 32, data: {pattern: 1}}
  - check: {buffer: inbox, data: {fill: 0}}
  - poll: {cq: b, expect: [{wc: {byte_len: 32}, mlx5: {format: 1}}]}
  - check: {buffer: inbox, length: 32, data: {pattern: 1}}
  - post_send: {qp: a, length: 33, data: {pattern: 2}}
  - poll: {cq: b, expect: [{wc: {byte_len: 33}, mlx5: {format: 0}}]}
  - check: {buffer: inbox, length: 33, data: {pattern: 2}}
