# What a NIC in the peer slot must answer: a write and a read of many packets, at odd addresses and
# across the wrap of the PSN, on each kind of path.
adapter: connectx-5
family: mlx5
link: ethernet
sweep: {vars.roce: [v1, v2_ipv4, v2_ipv6]}
vars: {roce: v1}
qps:
  a: {host: left, peer: b, roce: $roce, mtu: 1024, psn: 0xfffffe}
  b: {host: right, roce: $roce}
  c: {host: left, peer: d, roce: $roce, vlan: 7}
  d: {host: right, roce: $roce, vlan: 7}
buffers:
  target: {host: right, size: 12KiB, data: {fill: 0xee}}
  copy: {host: left, size: 9001}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 9001, data: {pattern: 1}, remote: target, remote_offset: 5}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - check: {buffer: target, length: 5, data: {fill: 0xee}}
  - check: {buffer: target, offset: 5, length: 9001, data: {pattern: 1}}
  - check: {buffer: target, offset: 9006, data: {fill: 0xee}}
  - post_send: {qp: c, opcode: rdma_read, buffer: copy, remote: target, remote_offset: 5}
  - poll: {cq: c, expect: [{wc: {status: success}}]}
  - check: {buffer: copy, data: {pattern: 1}}
