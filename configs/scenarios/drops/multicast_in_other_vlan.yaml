# A datagram to a group reaches only the members whose hosts have an address in its VLAN.
adapter: connectx-5
family: mlx5
link: ethernet
qps:
  a: {host: left, type: ud, vlan: 5}
  inside: {host: middle, type: ud, vlan: 5}
  outside: {host: right, type: ud}
groups:
  g: {members: [inside, outside]}
steps:
  - post_recv: {qp: inside, length: 48}
  - post_recv: {qp: outside, length: 48}
  - post_send: {qp: a, to: g, length: 8}
  - poll: {cq: inside, expect: [{mlx5: {vlan_info: 5}}]}
  - poll: {cq: outside, expect: []}
  - reason: {host: right, cause: wrong_destination}
