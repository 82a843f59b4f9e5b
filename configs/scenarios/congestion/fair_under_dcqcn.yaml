# Figure 8 of Zhu et al. (SIGCOMM 2015): unfair_under_pfc with ECN. DCQCN shares the last link among
# the flows, a quarter each, and holds the queue below the depth at which PFC starts.
adapter: connectx-5
family: mlx5
link: ethernet
needs_line_rate: true
fabric: leaf_spine
profile:
  link: {ethernet_gbps: 10, switch_ports: 6, routing: destination, shared_buffer_bytes: 2MiB,
         ecn: true, ecn_max_bytes: 40000}
hosts: {sink: {}, near: {}, idle: {}, far1: {}, far2: {}, far3: {}}
qps:
  a: {host: near, peer: to_a, mtu: 4096}
  b: {host: far1, peer: to_b, mtu: 4096}
  c: {host: far2, peer: to_c, mtu: 4096}
  d: {host: far3, peer: to_d, mtu: 4096}
  to_a: {host: sink}
  to_b: {host: sink}
  to_c: {host: sink}
  to_d: {host: sink}
steps:
  - traffic:
      flows:
        - {qp: a, opcode: rdma_write, length: 64KiB, count: 16}
        - {qp: b, opcode: rdma_write, length: 64KiB, count: 16}
        - {qp: c, opcode: rdma_write, length: 64KiB, count: 16}
        - {qp: d, opcode: rdma_write, length: 64KiB, count: 16}
      expect: {flow_max_gbps: {max: 2.7}, flow_min_gbps: {min: 1.8}}
  - switch_counters: {ecn_marked: {min: 1}, tx_pause: 0}
  - counters: {host: sink, np_ecn_marked_roce_packets: {min: 1}, np_cnp_sent: {min: 1}}
  - counters: {host: near, rp_cnp_handled: {min: 1}}
