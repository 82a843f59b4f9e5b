# A CNP slows its QP down, whoever has made it: here a raw QP, as an RTL block could. The first one
# leaves 85% of the line's rate, and then about half of that, until the QP has recovered.
# The link is slow enough for a block in the port slot; its headers take a quarter of it.
adapter: connectx-5
family: mlx5
link: ethernet
fabric: direct
profile: {link: {ethernet_gbps: 0.5}}
qps:
  a: {host: left, peer: b, mtu: 256}
  b: {host: right}
  raw: {host: right, type: raw_packet}
steps:
  - post_send: {qp: raw, data: {hex: "0200c90000010200c90000020800 45c2003c00004000401125ed0a0000020a000001 000012b700280000 8100ffff4000004800000000 00000000000000000000000000000000 b83eeace"}}
  - wait: 20us
  - counters: {host: left, rp_cnp_handled: 1}
  - traffic: {qp: a, opcode: rdma_write, length: 2KiB, count: 3, expect: {bw_gbps: {min: 0.15, max: 0.19}}}
  - wait: 1s
  - traffic: {qp: a, opcode: rdma_write, length: 2KiB, count: 3, expect: {bw_gbps: {min: 0.3}}}
