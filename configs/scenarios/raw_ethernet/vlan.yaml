# A tagged frame arrives whole. mlx4 also reports the tag in the CQE; mlx5 does not.
name: raw_vlan_kept
adapter: [connectx-3, connectx-5]
link: ethernet
vars:
  # Priority 5 in VLAN 100.
  frame: {hex: 020000000002 020000000001 8100 a064 88b5 68656c6c6f}
buffers:
  inbox: {host: right, size: 128}
qps:
  a: {host: left, type: raw_packet}
  b: {host: right, type: raw_packet}
  stripping: {host: right, type: raw_packet, cvlan_stripping: true, later: true}
flows:
  to_b: {qp: b, vlan_tag: 100}
steps:
  - post_recv: {qp: b, buffer: inbox}
  - post_send: {qp: a, data: $frame, length: 100}
  - poll: {cq: a, expect: [{wc: {opcode: send}}]}
  - poll:
      cq: b
      expect: [{wc: {byte_len: 100}, mlx4: {vlan_present: 1, sl_vid: 0xa064}, mlx5: {vlan_present: 0}}]
  - check: {buffer: inbox, data: $frame}
  # mlx4_ib turns stripping off for every raw QP.
  - mlx4:
      - create: {qp: stripping, errno: EOPNOTSUPP}
---
# With IBV_QP_CREATE_CVLAN_STRIPPING, the tag moves from the frame to the CQE.
name: raw_vlan_stripped
family: mlx5
link: ethernet
buffers:
  inbox: {host: right, size: 128}
qps:
  a: {host: left, type: raw_packet}
  b: {host: right, type: raw_packet, cvlan_stripping: true}
flows:
  to_b: {qp: b, dst_mac: "02:00:00:00:00:02"}
steps:
  - post_recv: {qp: b, buffer: inbox, count: 2}
  - post_send: {qp: a, length: 100, data: {hex: 020000000002 020000000001 8100 a064 88b5 68656c6c6f}}
  - poll: {cq: b, expect: [{wc: {byte_len: 96}, mlx5: {vlan_present: 1, vlan_info: 0xa064}}]}
  - check: {buffer: inbox, data: {hex: 020000000002 020000000001 88b5 68656c6c6f}}
  - post_send: {qp: a, length: 100, data: {hex: 020000000002 020000000001 88b5}}
  - poll: {cq: b, expect: [{wc: {byte_len: 100}, mlx5: {vlan_present: 0, vlan_info: 0}}]}
  - poll: {cq: a, expect: [{count: 2}]}
