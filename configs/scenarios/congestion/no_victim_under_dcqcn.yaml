# Figure 9 of Zhu et al. (SIGCOMM 2015): victim_under_pfc with ECN. DCQCN slows the three down, so no
# link between the switches is paused, and the fourth flow keeps its rate.
adapter: connectx-5
family: mlx5
link: ethernet
needs_line_rate: true
fabric: leaf_spine
profile:
  link: {ethernet_gbps: 10, uplink_gbps: 40, oversubscription: 2, routing: destination,
         shared_buffer_bytes: 1MiB, ecn: true, ecn_max_bytes: 40000}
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
  - traffic: {qp: victim, opcode: rdma_write, length: 64KiB, count: 4, expect: {bw_gbps: {min: 8}}}
  - switch_counters: {of: spine0, rx_pause: 0}
