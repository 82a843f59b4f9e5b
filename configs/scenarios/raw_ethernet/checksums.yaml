# With IBV_SEND_IP_CSUM the sender fills in the IP and the TCP or UDP checksum. The receiver checks
# both, and the provider sets IBV_WC_IP_CSUM_OK for IPv4 if both are right.
name: raw_checksums
adapter: [connectx-3, connectx-5]
link: ethernet
vars:
  # UDP from 10.0.0.1 to 10.0.0.2, with 0xbad0 for both checksums.
  udp:
    hex: >
      020000000002 020000000001 0800
      4500 0021 0001 0000 4011 bad0 0a000001 0a000002
      04d2 162e 000d bad0 68656c6c6f
  # A TCP segment with an acknowledgement and two bytes, from fd00::1 to fd00::2.
  tcp:
    hex: >
      020000000002 020000000001 86dd
      60000000 0016 06 40 fd000000000000000000000000000001 fd000000000000000000000000000002
      04d2 0050 00000001 00000001 5010 ffff bad0 0000 6869
buffers:
  inbox: {host: right, size: 128}
qps:
  a: {host: left, type: raw_packet}
  b: {host: right, type: raw_packet}
flows:
  to_b: {qp: b, dst_mac: "02:00:00:00:00:02"}
steps:
  - post_recv: {qp: b, buffer: inbox, count: 4}
  - post_send: {qp: a, data: $udp, ip_csum: true}
  - poll:
      cq: b
      expect:
        - wc: {wc_flags: [ip_csum_ok]}
          mlx4: {ipv4: 1, udp: 1, tcp: 0, ipok: 1, l4_csum: 1, checksum: 0xffff}
          mlx5: {l3_hdr_type: 2, l4_hdr_type: 2, l3_ok: 1, l4_ok: 1, check_sum: 0xebde}
  - check: {buffer: inbox, offset: 24, data: {hex: 66c9}}
  - check: {buffer: inbox, offset: 40, data: {hex: 8cff}}

  # A frame with wrong checksums is delivered all the same.
  - post_send: {qp: a, data: $udp}
  - poll: {cq: b, expect: [{wc: {wc_flags: []}, mlx4: {ipok: 0, l4_csum: 0}, mlx5: {l3_ok: 0, l4_ok: 0}}]}
  - check: {buffer: inbox, data: $udp}

  # The first fragment of a datagram: its UDP checksum cannot be checked.
  - post_send:
      qp: a
      ip_csum: true
      data: {hex: 020000000002 020000000001 0800 4500 0024 0001 2000 4011 0000 0a000001 0a000002 04d2 162e}
  - poll:
      cq: b
      expect: [{wc: {wc_flags: []}, mlx4: {ipv4f: 1, ipok: 1, udp: 0}, mlx5: {l3_ok: 1, l4_hdr_type: 0}}]

  # The adapter checks IPv6 too, but neither provider reports that.
  - post_send: {qp: a, data: $tcp, ip_csum: true}
  - poll:
      cq: b
      expect:
        - wc: {wc_flags: []}
          mlx4: {ipv6: 1, tcp: 1, l4_csum: 1}
          mlx5: {l3_hdr_type: 1, l4_hdr_type: 4, l4_ok: 1}
  - check: {buffer: inbox, offset: 70, data: {hex: "4841"}}
  - poll: {cq: a, expect: [{count: 4}]}
