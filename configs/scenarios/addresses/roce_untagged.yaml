# Without a tag there is no VLAN bit and no priority, whatever the sender's service level.
adapter: [connectx-3, connectx-5]
link: ethernet
qps:
  a: {host: left, type: ud, sl: 5, roce: v1}
  b: {host: right, type: ud}
buffers:
  inbox: {host: right, size: 64}
steps:
  - post_recv: {qp: b, buffer: inbox}
  - post_send: {qp: a, to: b, data: datagram}
  - poll:
      cq: b
      expect:
        - wc: {byte_len: 48, src_qp: a, wc_flags: grh}
          mlx4: {vlan_present: false, smac: left}
          mlx5: {vlan_present: false, roce_header_type: 0}
  - check: {buffer: inbox, data: {hex: 60000000 0020 1b 40}}   # RoCE v1 has InfiniBand's GRH
  - mlx4:
      - check_ring: {cq: b, offset: 32, data: {hex: "00"}}
      - check_ring: {cq: b, offset: 46, data: {hex: 0200c9000001}}
  - mlx5:
      - check_ring: {cq: b, offset: 29, data: {hex: 00 0000}}
