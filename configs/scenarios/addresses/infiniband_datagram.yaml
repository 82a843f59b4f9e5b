# A datagram's CQE tells where it came from: QP, LID with path bits, and service level.
# Without a GRH, the first 40 bytes of the buffer are skipped but still counted.
adapter: [connectx-3, connectx-5]
hosts:
  left: {lmc: 2}    # LIDs 4 to 7
  right: {lmc: 2}
qps:
  a: {host: left, type: ud}
  b: {host: right, type: ud}
buffers:
  inbox: {host: right, size: 64}
steps:
  - post_recv: {qp: b, buffer: inbox}
  - post_send: {qp: a, to: b, data: hello, ah: {sl: 11, src_path_bits: 1, dest_path_bits: 2}}
  - poll:
      cq: b
      expect:
        - wc: {opcode: recv, byte_len: 45, src_qp: a, slid: 5, sl: 11, dlid_path_bits: 2, wc_flags: []}
          mlx4: {sl_vid: 0xb000, rlid: 5, mlpath: 2, g: 0, vlan_present: false}
          mlx5: {flags_rqpn: {mask: 0xff000000, is: 0x0b000000}, slid: 5, ml_path: 2}
  - check: {buffer: inbox, offset: 40, data: hello}
  - poll: {cq: a, expect: [{wc: {opcode: send}}]}
  # The same in the ring. An mlx4 CQE is the second half of a 64-byte entry.
  - mlx4:
      - check_ring: {cq: b, offset: 32, data: {hex: "00"}}          # no VLAN bit
      - check_ring: {cq: b, offset: 44, data: {hex: b000 0005}}     # SL << 12, LID
  - mlx5:
      - check_ring: {cq: b, offset: 22, data: {hex: 0005 0b}}       # LID, top of flags_rqpn
