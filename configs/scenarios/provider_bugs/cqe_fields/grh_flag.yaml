# Datagrams with and without a GRH. libmlx4 once looked for the flag in the wrong bit
# (rdma-core commit b2b26f8a7).
adapter: connectx-3
family: mlx4
qps:
  a: {host: left, type: ud}
  b: {host: right, type: ud}
steps:
  - post_recv: {qp: b, length: 64, count: 2}
  - post_send: {qp: a, requests: [{to: b, ah: {grh: true}}, {to: b, ah: {grh: false}}]}
  - poll: {cq: b, expect: [{wc: {wc_flags: grh}}, {wc: {wc_flags: []}}]}
  - check_ring: {cq: b, index: 0, offset: 40, data: {hex: "80"}}
  - check_ring: {cq: b, index: 1, offset: 40, data: {hex: "00"}}
