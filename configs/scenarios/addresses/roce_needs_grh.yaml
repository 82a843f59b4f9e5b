# Ethernet has no LIDs, so an address handle without a GRH is refused.
adapter: connectx-5
family: mlx5
link: ethernet
qps:
  a: {host: left, type: ud}
  b: {host: right, type: ud}
steps:
  - post_send: {qp: a, to: b, ah: {grh: false}, errno: EINVAL}
  - poll: {cq: a, expect: []}
