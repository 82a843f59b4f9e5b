# What the kernel's drivers answer to rules that they cannot take.
name: refused_rules
adapter: [connectx-3, connectx-5]
link: ethernet
qps:
  raw: {host: left, type: raw_packet}
  rc: {host: left}
flows:
  good: {qp: raw, dst_mac: "02:00:00:00:00:02"}
  on_rc: {qp: rc, later: true}
  default_that_does_not_trap: {qp: raw, type: all_default, dont_trap: true, later: true}
  priority_16: {qp: raw, priority: 16, later: true}
  priority_4096: {qp: raw, priority: 4096, later: true}
  copy: {qp: raw, dont_trap: true, later: true}
  ipv6: {qp: raw, ether_type: 0x0800, dst_ip: "fd00::2", later: true}
  tagged: {qp: raw, dst_mac: "02:00:00:00:00:02", flow_tag: 1, later: true}
steps:
  - create: {flow: on_rc, errno: EINVAL}
  - create: {flow: default_that_does_not_trap, errno: EINVAL}
  # mlx4 has no IPv6 rules, and mlx5 none for IPv6 under the EtherType of IPv4.
  - create: {flow: ipv6, errno: EINVAL}
  - mlx4:
      - create: {flow: priority_4096, errno: EINVAL}
      - create: {flow: copy, errno: EOPNOTSUPP}
      - create: {flow: tagged, errno: EINVAL}
  - mlx5:
      - create: {flow: priority_16, errno: ENOMEM}
      # It would share the entry of the first rule, which has no tag.
      - create: {flow: tagged, errno: EEXIST}
  # A rule holds on to its QP.
  - destroy: {qp: raw, errno: EBUSY}
  - destroy: {flow: good}
  - destroy: {qp: raw}
---
name: no_raw_qp_on_infiniband
adapter: [connectx-3, connectx-5]
qps:
  raw: {host: left, type: raw_packet, later: true}
steps:
  - create: {qp: raw, errno: EOPNOTSUPP}
