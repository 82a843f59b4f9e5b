# With both thresholds at 0, a switch marks each packet that leaves another behind in its queue. The
# sink's slow cable makes that queue. The sink answers marks with a CNP, but at most one in 4 us.
adapter: connectx-5
family: mlx5
link: ethernet
needs_line_rate: true
profile:
  link: {ecn: true, ecn_min_bytes: 0, ecn_max_bytes: 0, cables: [{host: 1, gbps: 2.5}]}
hosts: {source: {}, sink: {}}
vars:
  frame:
    - data: {hex: 020000000002 020000000001 0800 4502 03e8 0000 4000 40fd 2215 0a000001 0a000002}
    - length: 980
qps:
  a: {host: source, peer: b, mtu: 512}
  b: {host: sink}
  raw: {host: source, type: raw_packet}
  tap: {host: sink, type: raw_packet}
flows:
  to_tap: {qp: tap, dst_mac: "02:00:00:00:00:02"}
buffers:
  inbox: {host: sink, size: 3KiB}
steps:
  # Of six packets, the first meets no queue and the last leaves none. They come 1.9 us apart.
  - post_send: {qp: a, opcode: rdma_write, length: 3KiB, remote: inbox}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - counters: {host: sink, np_ecn_marked_roce_packets: 4, np_cnp_sent: 2}
  - counters: {host: source, rp_cnp_handled: 2}
  # Any IP frame whose sender takes part in ECN is marked, and its checksum follows.
  - post_recv: {qp: tap, length: 1KiB}
  - post_recv: {qp: tap, buffer: inbox}
  - post_recv: {qp: tap, length: 1KiB}
  - post_send: {qp: raw, sges: $frame, count: 3}
  - poll: {cq: tap, expect: [{count: 3}]}
  - check: {buffer: inbox, offset: 14, data: {hex: 4503 03e8 0000 4000 40fd 2214}}
  - switch_counters: {of: "leaf0:2", ecn_marked: 5}
