# Two hosts write to a third, on priority 0. One of them also exchanges small messages with it. On the
# same priority those wait behind full buffers. On priority 5, which the VLAN tag gives or the DSCP,
# they wait for one packet at each port.
adapter: connectx-5
family: mlx5
link: ethernet
needs_line_rate: true
profile:
  link: {ethernet_gbps: 2.5, switch_buffer_bytes: 32KiB, strict_priorities: [5]}
hosts: {sink: {vlans: [10]}, one: {vlans: [10]}, two: {}}
qps:
  a: {host: one, peer: x}
  b: {host: two, peer: y}
  x: {host: sink}
  y: {host: sink}
  tagged: {host: one, peer: tagged_peer, vlan: 10, sl: 5}
  tagged_peer: {host: sink, vlan: 10, sl: 5}
  dscp_40: {host: one, peer: dscp_peer, traffic_class: 160}
  dscp_peer: {host: sink, traffic_class: 160}
  plain: {host: one, peer: plain_peer}
  plain_peer: {host: sink}
buffers:
  target: {host: sink, size: 192KiB}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 192KiB, remote: target}
  - post_send: {qp: b, opcode: rdma_write, length: 192KiB, remote: target}
  - wait: 300us
  - ping_pong: {qp: tagged, count: 2, expect: {t_max_us: {max: 30}}}
  - ping_pong: {qp: dscp_40, count: 2, expect: {t_max_us: {max: 30}}}
  - ping_pong: {qp: plain, count: 2, expect: {t_min_us: {min: 100}}}
