origin: >-
  Wiki page "Infiniband性能测试", 2023-06-06.
setup: {adapter: connectx-3, rate: fdr, mtu: 2048}
limits:
  offset_ns: 100
series:
  - test: read_lat
    figures:
      t_typical_us: {2: 1.79}
