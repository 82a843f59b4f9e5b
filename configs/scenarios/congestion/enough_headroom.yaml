# A pause takes 10 us to reach the far end of these 2 km cables, and what is on them takes as long to
# come in: 25,000 bytes at 10 Gb/s. The switch has room for them.
adapter: connectx-5
link: ethernet
needs_line_rate: true
profile:
  link: {ethernet_gbps: 10, cable_latency_ns: 10000, switch_buffer_bytes: 8KiB, headroom_bytes: 32KiB}
qps:
  a: {host: one, type: uc, peer: x}
  b: {host: two, type: uc, peer: y}
  x: {host: sink, type: uc}
  y: {host: sink, type: uc}
steps:
  - traffic: {qp: [a, b], length: 1KiB, count: 64, expect: {lost: {max: 0}}}
  - switch_counters: {tx_pause: {min: 4}, rx_discards: 0}
