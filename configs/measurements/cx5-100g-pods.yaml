origin: >-
  Kubernetes test report "性能测试", with the image mofed_benchmark, in a public GitHub repository.
# Between hosts the runs use SR-IOV, and the switch is inferred.
setup: {adapter: connectx-5, rate: 100g, mtu: 1024, path: switches}
limits:
  latency_median: 7
  latency_worst: 9.5
  offset_ns: 120
  bandwidth_worst: 6.5
  rate_median: 3
series:
  - test: read_bw
    figures:
      bw_gbps: {64K: 87.26}
  - test: write_bw
    figures:
      bw_gbps: {64K: 92.48}
  - test: send_bw
    figures:
      bw_gbps: {64K: 92.16}
  - test: atomic_bw
    figures:
      msg_rate_mpps: {8: 2.17}
  - test: read_lat
    figures:
      t_typical_us: {2: 2.69}
  - test: write_lat
    figures:
      t_typical_us: {2: 1.58}
  - test: send_lat
    figures:
      t_typical_us: {2: 1.68}
  - test: atomic_lat
    figures:
      t_typical_us: {8: 2.65}
  - test: read_bw
    path: loopback
    doubt: slower in loopback than through a switch
    figures:
      bw_gbps: {64K: 70.14}
  - test: write_bw
    path: loopback
    figures:
      bw_gbps: {64K: 98.56}
  - test: atomic_bw
    path: loopback
    figures:
      msg_rate_mpps: {8: 2.123}
  - test: read_lat
    path: loopback
    figures:
      t_typical_us: {2: 1.44}
  - test: write_lat
    path: loopback
    figures:
      t_typical_us: {2: 0.77}
  - test: atomic_lat
    path: loopback
    figures:
      t_typical_us: {8: 1.45}
