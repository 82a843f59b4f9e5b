# A global route header lands in the first 40 bytes of the receive buffer.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: ud}
  b: {host: right, type: ud}
buffers:
  inbox: {host: right, size: 64}
steps:
  - post_recv: {qp: b, buffer: inbox}
  - post_send: {qp: a, to: b, data: datagram, ah: {grh: true, traffic_class: 0xa4, flow_label: 0x12345, hop_limit: 9}}
  - poll:
      cq: b
      expect: [{wc: {byte_len: 48, wc_flags: grh, slid: left}, mlx4: {g: 1}, mlx5: {g: {not: 0}}}]
  # Version, class and flow; 32 bytes follow; next header 0x1b; hop limit; the source's prefix.
  - check: {buffer: inbox, data: {hex: 6a412345 0020 1b 09 fe80000000000000}}
  - check: {buffer: inbox, offset: 40, data: datagram}
