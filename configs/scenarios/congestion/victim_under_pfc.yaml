# Figure 4 of Zhu et al. (SIGCOMM 2015). Three hosts write to one. The victim writes to another, and
# shares only the links between the switches with them, which have room for all. PFC pauses those
# links, and the victim with them: it gets less than half of its own link.
adapter: connectx-5
link: ethernet
needs_line_rate: true
fabric: leaf_spine
profile:
  link: {ethernet_gbps: 10, uplink_gbps: 40, oversubscription: 2, routing: destination,
         shared_buffer_bytes: 1MiB, ecn: false, ecn_max_bytes: 40000}
hosts: {sink: {}, near: {}, other_sink: {}, idle: {}, far1: {}, far2: {}, bystander: {}}
qps:
  a: {host: near, peer: to_a, mtu: 4096}
  b: {host: far1, peer: to_b, mtu: 4096}
  c: {host: far2, peer: to_c, mtu: 4096}
  victim: {host: bystander, peer: to_victim, mtu: 4096}
  to_a: {host: sink}
  to_b: {host: sink}
  to_c: {host: sink}
  to_victim: {host: other_sink}
buffers:
  target: {host: sink, size: 1MiB}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 1MiB, remote: target}
  - post_send: {qp: b, opcode: rdma_write, length: 1MiB, remote: target}
  - post_send: {qp: c, opcode: rdma_write, length: 1MiB, remote: target}
  - wait: 600us
  - traffic: {qp: victim, opcode: rdma_write, length: 64KiB, count: 4, expect: {bw_gbps: {max: 5}}}
  - switch_counters: {of: spine0, rx_pause: {min: 1}}
