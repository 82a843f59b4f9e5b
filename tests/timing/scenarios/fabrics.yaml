name: multicast_comes_once
adapter: [connectx-3, connectx-5]
sweep: {fabric: [leaf_spine, fat_tree], link: [infiniband, ethernet]}
hosts: {h0: {}, h1: {}, h2: {}, h3: {}, h4: {}, h5: {}, h6: {}}
qps:
  sender: {host: h5, type: ud}
  same_leaf: {host: h4, type: ud}
  same_pod: {host: h6, type: ud}
  far: {host: h2, type: ud}
groups:
  all: {members: [same_leaf, same_pod, far]}
steps:
  - post_recv: {qp: far, length: 100, count: 2}
  - post_send: {qp: sender, to: all, length: 8}
  - wait: idle
  - poll: {cq: far, expect: [{wc: {byte_len: 48}}]}
  - counters: {host: h0, multicast_rcv_packets: 1}
  - counters: {host: h2, multicast_rcv_packets: 1}
  - counters: {host: h4, multicast_rcv_packets: 1}
  - counters: {host: h5, multicast_rcv_packets: 0, multicast_xmit_packets: 1}
  - counters: {host: h6, multicast_rcv_packets: 1}
---
# Each sender's slot gives 49 Gb/s, and the receiver's takes 57.88 less 26 bytes in 282.
name: slow_slot_pushes_back
link: ethernet
profile: {pcie: {lanes: 8}}
qps:
  a: {host: one, peer: x, mtu: 4096}
  b: {host: two, peer: y, mtu: 4096}
  x: {host: sink}
  y: {host: sink}
steps:
  - traffic:
      qp: [a, b]
      opcode: rdma_write
      length: 64KiB
      count: 200
      expect: {bw_gbps: {min: 52, max: 53}}
  - counters: {host: sink, tx_pause_ctrl_phy: {min: 10}, rx_discards_phy: 0, out_of_sequence: 0}
  - counters: {host: one, rx_pause_ctrl_phy: {min: 10}, port_xmit_wait: {min: 1000}}
---
name: slow_slot_drops_without_pfc
link: ethernet
profile: {pcie: {lanes: 8}, link: {pfc: false}}
qps:
  a: {host: one, type: uc, peer: x, mtu: 4096}
  b: {host: two, type: uc, peer: y, mtu: 4096}
  x: {host: sink, type: uc}
  y: {host: sink, type: uc}
steps:
  - traffic: {qp: [a, b], length: 4KiB, count: 1000, expect: {lost: {min: 500}}}
  - reason: {cause: buffer_overflow, host: sink}
  - counters: {host: sink, tx_pause_ctrl_phy: 0, rx_discards_phy: {min: 500}}
---
name: only_close_requests_share_an_ack
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, peer: b}
  b: {host: right}
steps:
  - traffic: {qp: a, opcode: rdma_write, count: 100, depth: 1}
  - counters: {host: right, port_xmit_packets: 100}
  - traffic: {qp: a, opcode: rdma_write, count: 800, list: 16}
  - counters: {host: right, port_xmit_packets: {min: 200, max: 300}}
