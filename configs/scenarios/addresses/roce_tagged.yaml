# A tagged RoCE packet: the CQE holds priority << 13 | VLAN id, and a bit that says so.
# The offsets are those of the kernel's struct mlx4_cqe and struct mlx5_cqe64.
adapter: [connectx-3, connectx-5]
link: ethernet
qps:
  a: {host: left, type: ud, vlan: 0x123, sl: 5, roce: v1}
  b: {host: right, type: ud, vlan: 0x123}
steps:
  - post_recv: {qp: b, length: 100}
  - post_send: {qp: a, to: b, data: hello}
  - poll:
      cq: b
      expect:
        - wc: {byte_len: 45, src_qp: a, wc_flags: grh}
          mlx4: {vlan_present: true, sl_vid: 0xa123, smac: left, wc: {sl: 5}}
          mlx5: {vlan_present: true, vlan_info: 0xa123, flags_rqpn: {mask: 0x0f000000, is: 0}}
  - mlx4:                                                               # the CQE starts at 32
      - check_ring: {cq: b, offset: 32, data: {hex: "20"}}              # bit 29 of the first word
      - check_ring: {cq: b, offset: 44, data: {hex: a123 0200c9000001}} # sl_vid, source MAC
  - mlx5:
      - check_ring: {cq: b, offset: 29, data: {hex: 01 a123}}           # bit 0 of byte 29, vlan_info
