# Each host gets 3 writes in an all-to-all and 6 in a ring, and before time zero 2 on each of its
# 4 connections.
name: collectives_move_their_bytes
adapter: [connectx-3, connectx-5]
sweep: {link: [infiniband, ethernet]}
host_count: 5
steps:
  - repeat:
      times: 2
      steps:
        - all_to_all: {size: 4KiB, hosts: [host0, host1, host2, host3]}
        - all_reduce: {size: 16KiB, hosts: [host3, host1, host2, host0]}
  - counters: {host: host4, port_rcv_packets: 0}
  - mlx5:
      - counters: {host: host1, rx_write_requests: 26}
  - mlx4:
      - counters: {host: host1, port_rcv_packets: {min: 72}}
---
name: listed_flows_run_beside_drawn_ones
adapter: [connectx-3, connectx-5]
host_count: 4
faults: [{drop: {share: 1%}}]
steps:
  - flows:
      size: 2KiB
      count: 200
      from: [host0, host1]
      to: host2
      list: [{from: 3, to: host2, size: 256KiB, at: 20us, priority: 3}]
      qp: {timeout: 8}
      expect:
        upto_16KiB_flows: {min: 200, max: 200}
        upto_1MiB_flows: {min: 1, max: 1}
        slowdown_50: {min: 1}
