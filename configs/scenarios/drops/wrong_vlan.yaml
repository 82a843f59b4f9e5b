# An mlx5 port drops a packet from a VLAN in which it does not have the destination address.
# The GID table of mlx4 does not record VLANs.
adapter: connectx-5
family: mlx5
link: ethernet
qps:
  a: {host: left, type: ud, vlan: 100}
  b: {host: right, type: ud}
steps:
  - post_recv: {qp: b, length: 64}
  - post_send: {qp: a, to: b}
  - reason: {host: right, cause: wrong_destination, text: VLAN 100}
  - poll: {cq: b, expect: []}
