origin: >-
  "Performance: Loom vs perf_rdma vs ConnectX-7 vs E810", https://github.com/harshanavkis/Coyote,
  examples/loom/PERFORMANCE.md
setup: {adapter: connectx-7, rate: 200g, mtu: 1024, path: direct}
limits:
  latency_median: 2
  latency_worst: 12
  bandwidth_worst: 1
  rate_median: 3
series:
  - test: write_lat
    figures:
      t_typical_us: {8: 1.06, 16: 1.07, 32: 1.08, 64: 1.12, 256: 1.65, 1K: 1.78, 4K: 1.95,
        16K: 2.46, 64K: 4.63, 256K: 13.11, 1M: 47.12, 4M: 183.04}
  - test: read_lat
    figures:
      t_typical_us: {8: 2.19, 16: 2.13, 32: 2.21, 64: 2.19}
  - test: write_bw
    figures:
      bw_gbps: {64: 2.712, 256: 10.83, 1K: 43.44, 4K: 164.72, 16K: 184.8, 64K: 185.12, 256K: 185.12,
        1M: 185.2, 4M: 185.2}
  - test: write_lat
    no_blueflame: true
    figures:
      t_typical_us: {8: 1.5}
  - test: write_lat
    inline_size: 0
    figures:
      t_typical_us: {8: 1.51}
  - test: write_lat
    no_blueflame: true
    inline_size: 0
    figures:
      t_typical_us: {8: 1.94}
