# A raw Ethernet QP sends whole frames, and gets those that its steering rules match.
name: raw_frame
adapter: [connectx-3, connectx-5]
link: ethernet
vars:
  # Destination, source, an experimental EtherType, and "hello".
  frame: {hex: 020000000002 020000000001 88b5 68656c6c6f}
buffers:
  inbox: {host: right, size: 4KiB, data: {fill: 0xee}}
qps:
  a: {host: left, type: raw_packet}
  b: {host: right, type: raw_packet}
flows:
  to_b: {qp: b, dst_mac: "02:00:00:00:00:02"}
steps:
  - post_recv: {qp: b, buffer: inbox, count: 2}
  - post_send: {qp: a, data: $frame}
  - poll: {cq: a, expect: [{wc: {opcode: send, qp: a}}]}
  # The sender pads a short frame with zeros to 60 bytes. The FCS is not delivered.
  - poll:
      cq: b
      expect:
        - wc: {opcode: recv, byte_len: 60, wc_flags: []}
          mlx4: {qpn: b, ipv4: 0, ipok: 0}
          # mlx5 has the rule's flow tag, here none, where the QP's number would be.
          mlx5: {qpn: 0, l2_ok: 1, l3_hdr_type: 0, wc: {qp: 0}}
  - check: {buffer: inbox, data: $frame, length: 60}
  - check: {buffer: inbox, offset: 60, data: {fill: 0xee}}

  # The largest frame, gathered from a header and a body.
  - post_send: {qp: a, sges: [{data: $frame}, {length: 4077, data: {pattern: 1}}]}
  - poll: {cq: a, expect: [{wc: {opcode: send}}]}
  - poll: {cq: b, expect: [{wc: {byte_len: 4096}}]}
  - check: {buffer: inbox, offset: 19, data: {pattern: 1}}
