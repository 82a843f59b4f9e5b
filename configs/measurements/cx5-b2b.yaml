origin: >-
  A perftest tutorial in a public GitHub repository, which holds "ib_write_bw -d rocep3s0f0 -x 3
  -a".
# Repeated figures come from two driver stacks. The minimum latency is given without a size.
setup: {adapter: connectx-5, rate: 100g, mtu: 4096, path: direct}
limits:
  latency_median: 5.5
  latency_worst: 6
  bandwidth_worst: 2.5
  rate_median: 4
series:
  - test: write_bw
    figures:
      msg_rate_mpps: {4: 4.815, 8: 4.814, 16: 5.037, 256: 4.886, 512: 5.012, 1K: 4.954, 2K: 4.445,
        4K: 2.893}
      bw_gbps: {8K: 94.06, 16K: 96.71, 32K: 96.91, 64K: 96.93, 128K: 96.74}
  - test: write_bw
    doubt: the source dips here and gives no cause
    figures:
      bw_gbps: {256K: 92.14, 512K: 91.53, 8M: 91.96}
  - test: write_bw
    figures:
      bw_gbps: {64K: 94.72}
  - test: write_bw
    figures:
      bw_gbps: {64K: 95.73}
  - test: write_lat
    figures:
      t_typical_us: {2: 1.11}
  - test: write_lat
    figures:
      t_typical_us: {2: 1}
  - test: write_bw
    rate: edr
    figures:
      bw_gbps: {64K: 94.79}
  - test: write_lat
    rate: edr
    figures:
      t_min_us: {2: 0.83}
