# A CNP slows its QP down, whoever has made it: here a raw QP, as an RTL block could. The first one
# leaves 85% of the line's rate, and then about half of that, until the QP has recovered.
adapter: connectx-5
family: mlx5
link: ethernet
fabric: direct
profile: {link: {ethernet_gbps: 10}}
qps:
  a: {host: left, peer: b, mtu: 4096}
  b: {host: right}
  raw: {host: right, type: raw_packet}
steps:
  - post_send: {qp: raw, data: {hex: "0200c90000010200c90000020800 45c2003c00004000401125ed0a0000020a000001 000012b700280000 8100ffff4000004800000000 00000000000000000000000000000000 b83eeace"}}
  - wait: 50us
  - counters: {host: left, rp_cnp_handled: 1}
  - traffic: {qp: a, opcode: rdma_write, length: 32KiB, count: 3, expect: {bw_gbps: {min: 3.5, max: 4.4}}}
  - wait: 1s
  - traffic: {qp: a, opcode: rdma_write, length: 32KiB, count: 3, expect: {bw_gbps: {min: 6}}}
