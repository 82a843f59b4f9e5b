# On Ethernet the priority is the top three bits of sl_vid. libmlx4 once took four, in the CQE and
# in the address handle (rdma-core commit 92884a0a1).
adapter: connectx-3
family: mlx4
link: ethernet
qps:
  a: {host: left, type: ud, vlan: 10, sl: 3}
  b: {host: right, type: ud, vlan: 10}
steps:
  - post_recv: {qp: b, length: 64}
  - post_send: {qp: a, to: b}
  - poll: {cq: b, expect: [{wc: {sl: 3}, mlx4: {sl_vid: 0x600a}}]}
