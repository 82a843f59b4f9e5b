# Inline data from three SGEs, which mlx4 cuts into a segment for each 64 bytes. libmlx4 once
# lost its place between SGEs (rdma-core commit cfe59bb9c).
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, max_inline_data: 200}
  b: {host: right, type: rc}
buffers:
  inbox: {host: right, size: 200}
steps:
  - post_recv: {qp: b, buffer: inbox}
  - post_send:
      qp: a
      inline: true
      sges:
        - {length: 7, data: {pattern: 1}}
        - {length: 100, data: {pattern: 1, from: 7}}
        - {length: 93, data: {pattern: 1, from: 107}}
  - poll: {cq: b, expect: [{wc: {byte_len: 200}}]}
  - check: {buffer: inbox, data: {pattern: 1}}
