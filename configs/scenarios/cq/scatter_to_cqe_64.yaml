# A 128-byte entry has room for 64 received bytes in its first half.
adapter: connectx-5
family: mlx5
cqs:
  b: {host: right, cqe_size: 128}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  inbox: {host: right, size: 128}
steps:
  - post_recv: {qp: b, buffer: inbox, count: 2}
  - post_send: {qp: a, length: 64, data: {pattern: 1}}
  - poll: {cq: b, expect: [{wc: {byte_len: 64}, mlx5: {format: 2}}]}
  - check_ring: {cq: b, length: 64, data: {pattern: 1}}
  - check: {buffer: inbox, length: 64, data: {pattern: 1}}
  - post_send: {qp: a, length: 65, data: {pattern: 2}}
  - poll: {cq: b, expect: [{wc: {byte_len: 65}, mlx5: {format: 0}}]}
  - check: {buffer: inbox, length: 65, data: {pattern: 2}}
