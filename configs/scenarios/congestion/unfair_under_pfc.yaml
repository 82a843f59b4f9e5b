# Figure 3 of Zhu et al. (SIGCOMM 2015). Four hosts write to one. The three far ones come in by one
# port of its switch, and PFC shares the last link among ports: the near host gets half of it, and is
# done in half the time. Slow links keep the run short.
adapter: connectx-5
link: ethernet
needs_line_rate: true
fabric: leaf_spine
profile:
  link: {ethernet_gbps: 10, switch_ports: 6, routing: destination, shared_buffer_bytes: 2MiB,
         ecn: false, ecn_max_bytes: 40000}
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
      expect: {flow_max_gbps: {min: 4.5}, flow_min_gbps: {max: 2.5}}
  - switch_counters: {tx_pause: {min: 1}, rx_discards: 0}
