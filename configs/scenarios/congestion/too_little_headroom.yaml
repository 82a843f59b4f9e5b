# As enough_headroom, but with room for 4 KiB of the 25,000 bytes. Packets are lost in spite of PFC.
adapter: connectx-5
link: ethernet
needs_line_rate: true
profile:
  link: {ethernet_gbps: 10, cable_latency_ns: 10000, switch_buffer_bytes: 8KiB, headroom_bytes: 4KiB}
qps:
  a: {host: one, type: uc, peer: x}
  b: {host: two, type: uc, peer: y}
  x: {host: sink, type: uc}
  y: {host: sink, type: uc}
steps:
  - traffic: {qp: [a, b], length: 1KiB, count: 64, expect: {lost: {min: 10}}}
  - reason: {cause: buffer_overflow, text: too little headroom}
  - switch_counters: {tx_pause: {min: 4}, rx_discards: {min: 10}}
