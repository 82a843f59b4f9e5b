# The matching rule with the lowest priority number takes a frame. The default rules get the rest,
# and a sniffer gets a copy of everything.
name: steering_by_mac_and_vlan
adapter: [connectx-3, connectx-5]
link: ethernet
qps:
  sender: {host: left, type: raw_packet}
  vlan_100: {host: right, type: raw_packet}
  block: {host: right, type: raw_packet}
  twin: {host: right, type: raw_packet}
  groups: {host: right, type: raw_packet}
  rest: {host: right, type: raw_packet}
  sniffer: {host: right, type: raw_packet}
flows:
  block: {qp: block, priority: 5, dst_mac: "02:00:00:00:00:00", mask: {dst_mac: "ff:ff:ff:ff:ff:00"}}
  # Equal rules both get the frame.
  twin: {qp: twin, priority: 5, dst_mac: "02:00:00:00:00:00", mask: {dst_mac: "ff:ff:ff:ff:ff:00"}}
  vlan_100: {qp: vlan_100, priority: 1, dst_mac: "02:00:00:00:00:02", vlan_tag: 100}
  groups: {qp: groups, type: mc_default}
  rest: {qp: rest, type: all_default, later: true}
  sniffer: {qp: sniffer, type: sniffer}
steps:
  - post_recv: {qp: vlan_100, length: 128, count: 8}
  - post_recv: {qp: block, length: 128, count: 8}
  - post_recv: {qp: twin, length: 128, count: 8}
  - post_recv: {qp: groups, length: 128, count: 8}
  - post_recv: {qp: rest, length: 128, count: 8}
  - post_recv: {qp: sniffer, length: 128, count: 8}
  # Each frame has a length of its own. The first is in VLAN 100 with priority 3, the second in 101.
  - post_send: {qp: sender, length: 61, data: {hex: 020000000002 020000000001 8100 6064 88b5}}
  - post_send: {qp: sender, length: 62, data: {hex: 020000000002 020000000001 8100 6065 88b5}}
  - post_send: {qp: sender, length: 63, data: {hex: 0200000000ff 020000000001 88b5}}
  - post_send: {qp: sender, length: 64, data: {hex: ffffffffffff 020000000001 88b5}}
  - wait: idle
  - destroy: {flow: vlan_100}
  - destroy: {flow: twin}
  - create: {flow: rest}
  - post_send: {qp: sender, length: 65, data: {hex: 020000000002 020000000001 8100 6064 88b5}}
  - post_send: {qp: sender, length: 66, data: {hex: 020000000102 020000000001 88b5}}
  - poll: {cq: sender, expect: [{count: 6}]}
  - poll: {cq: vlan_100, expect: [{wc: {byte_len: 61}}]}
  - poll: {cq: block, expect: [{wc: {byte_len: 62}}, {wc: {byte_len: 63}}, {wc: {byte_len: 65}}]}
  - poll: {cq: twin, expect: [{wc: {byte_len: 62}}, {wc: {byte_len: 63}}]}
  - poll: {cq: groups, expect: [{wc: {byte_len: 64}}]}
  - poll: {cq: rest, expect: [{wc: {byte_len: 66}}]}
  - poll: {cq: sniffer, expect: [{count: 6}]}
  - poll: {cq: vlan_100, expect: []}
  - poll: {cq: twin, expect: []}
---
# Rules can look into the IP and the TCP or UDP header.
name: steering_by_ip_and_port
adapter: [connectx-3, connectx-5]
link: ethernet
qps:
  sender: {host: left, type: raw_packet}
  udp: {host: right, type: raw_packet}
  subnet: {host: right, type: raw_packet}
flows:
  udp: {qp: udp, src_ip: 10.0.0.1, dst_ip: 10.0.0.2, l4: udp, src_port: 1234, dst_port: 5678}
  subnet: {qp: subnet, priority: 1, dst_ip: 10.0.0.0, mask: {dst_ip: 255.255.255.0}}
vars:
  ethernet: {hex: 020000000002 020000000001 0800}
steps:
  - post_recv: {qp: udp, length: 128, count: 4}
  - post_recv: {qp: subnet, length: 128, count: 4}
  - post_send:
      qp: sender
      requests:
        # UDP from port 1234 to 5678, then to 5679; TCP between the first two; and another subnet.
        - sges: [{data: $ethernet}, {length: 51, data: {hex: 4500001c 00000000 40110000 0a000001 0a000002 04d2 162e 0008}}]
        - sges: [{data: $ethernet}, {length: 52, data: {hex: 4500001c 00000000 40110000 0a000001 0a000002 04d2 162f 0008}}]
        - sges: [{data: $ethernet}, {length: 53, data: {hex: 45000028 00000000 40060000 0a000001 0a000002 04d2 162e}}]
        - sges: [{data: $ethernet}, {length: 54, data: {hex: 4500001c 00000000 40110000 0a000001 0a000102 04d2 162e 0008}}]
  - poll: {cq: sender, expect: [{count: 4}]}
  - poll: {cq: udp, expect: [{wc: {byte_len: 65}}]}
  - poll: {cq: subnet, expect: [{wc: {byte_len: 66}}, {wc: {byte_len: 67}}]}
  - reason: no_flow_rule
---
# What only mlx5 rules can do: match the source MAC, the EtherType and IPv6, pass a frame on, tag it
# and drop it.
name: steering_actions
family: mlx5
link: ethernet
qps:
  sender: {host: left, type: raw_packet}
  tap: {host: right, type: raw_packet}
  web: {host: right, type: raw_packet}
flows:
  tap: {qp: tap, src_mac: "02:00:00:00:00:01", dont_trap: true}
  blocked: {qp: web, priority: 3, ether_type: 0x88b5, drop: true}
  web: {qp: web, priority: 2, dst_ip: "fd00::2", l4: tcp, dst_port: 80, flow_tag: 0xabcdef}
steps:
  - post_recv: {qp: tap, length: 128, count: 4}
  - post_recv: {qp: web, length: 128, count: 4}
  - post_send:
      qp: sender
      length: 74
      data:
        hex: >
          020000000002 020000000001 86dd
          60000000 0014 06 40 fd000000000000000000000000000001 fd000000000000000000000000000002
          04d2 0050 00000001 00000000 5002
  - poll: {cq: tap, expect: [{wc: {byte_len: 74}}]}
  - poll: {cq: web, expect: [{mlx5: {byte_cnt: 74, qpn: 0xabcdef, l3_hdr_type: 1, l4_hdr_type: 1}}]}
  - post_send: {qp: sender, data: {hex: 020000000002 020000000009 88b5}}
  - reason: dropped_by_rule
  - poll: {cq: tap, expect: []}
  - poll: {cq: sender, expect: [{count: 2}]}
---
# mlx4_ib accepts a source MAC and an EtherType in a rule, and tells the adapter of neither.
name: steering_ignores_source_on_mlx4
adapter: connectx-3
family: mlx4
link: ethernet
qps:
  a: {host: left, type: raw_packet}
  b: {host: right, type: raw_packet}
flows:
  to_b: {qp: b, dst_mac: "02:00:00:00:00:02", src_mac: "02:00:00:00:00:01", ether_type: 0x0800}
steps:
  - post_recv: {qp: b, length: 128}
  - post_send: {qp: a, data: {hex: 020000000002 020000000009 88b5}}
  - poll: {cq: a, expect: [{wc: {opcode: send}}]}
  - poll: {cq: b, expect: [{wc: {byte_len: 60}}]}
