# RoCE v2 over IPv4: the IP header fills the second half of the 40 bytes. Bits 24 to 27 of
# flags_rqpn hold the header type, which libmlx5 returns as the service level.
adapter: connectx-5
family: mlx5
link: ethernet
qps:
  a: {host: left, type: ud, roce: v2_ipv4, sl: 5, traffic_class: 0x68, hop_limit: 9}
  b: {host: right, type: ud}
buffers:
  inbox: {host: right, size: 64}
steps:
  - post_recv: {qp: b, buffer: inbox}
  - post_send: {qp: a, to: b, data: datagram}
  - poll:
      cq: b
      expect:
        - wc: {byte_len: 48, wc_flags: grh, sl: 2}
          mlx5: {roce_header_type: 2, flags_rqpn: {mask: 0x0f000000, is: 0x02000000}}
  - check_ring: {cq: b, offset: 24, data: {hex: "12"}}                 # a GRH bit, assumed, and the type
  - check: {buffer: inbox, offset: 20, data: {hex: 45 68 003c}}        # version, TOS, length
  - check: {buffer: inbox, offset: 28, data: {hex: 09 11}}             # TTL, UDP
  - check: {buffer: inbox, offset: 32, data: {hex: 0a000001 0a000002}} # from, to
  - check: {buffer: inbox, offset: 40, data: datagram}
