# RoCE v2 over IPv6: the IP header takes the GRH's place, with UDP as the next header.
adapter: connectx-5
family: mlx5
link: ethernet
qps:
  a: {host: left, type: ud, roce: v2_ipv6, flow_label: 0x12345}
  b: {host: right, type: ud}
buffers:
  inbox: {host: right, size: 64}
steps:
  - post_recv: {qp: b, buffer: inbox}
  - post_send: {qp: a, to: b, data: datagram}
  - poll:
      cq: b
      expect:
        - wc: {byte_len: 48, wc_flags: grh, sl: 1}
          mlx5: {roce_header_type: 1, flags_rqpn: {mask: 0x0f000000, is: 0x01000000}}
  - check: {buffer: inbox, data: {hex: 60012345 0028 11 40}}
  - check: {buffer: inbox, offset: 40, data: datagram}
