# The address in a datagram's WQE names an empty entry of the GID table.
adapter: [connectx-3, connectx-5]
link: ethernet
qps:
  a: {host: left, type: ud}
  b: {host: right, type: ud}
steps:
  - mlx4:
      - post_send: {qp: a, to: b, length: 8, patch: {offset: 25, data: {hex: 0f}}}
  - mlx5:
      - post_send: {qp: a, to: b, length: 8, patch: {offset: 44, data: {hex: 40f0}}}
  - poll: {cq: a, expect: [{wc: {status: loc_qp_op_err}, reason: {cause: unknown_source_gid, text: index 15}}]}
