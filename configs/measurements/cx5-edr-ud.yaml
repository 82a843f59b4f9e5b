origin: >-
  Notes "IB" in a public GitHub repository, which hold "ib_send_lat -a -c UD -d mlx5_0 -i 1
  192.168.1.11".
# A large and noisy fabric.
setup: {adapter: connectx-5, rate: edr, connection: ud, mtu: 4096, path: switches}
limits:
  latency_median: 8
  latency_worst: 18.5
  offset_ns: 790
  rate_median: 77
series:
  - test: send_bw
    figures:
      msg_rate_mpps: {4: 2.738, 8: 2.776, 16: 2.676, 32: 2.792, 64: 2.681, 128: 2.729, 256: 1.992,
        512: 2.052, 1K: 2.091, 2K: 1.65, 4K: 1.58}
  - test: send_lat
    figures:
      t_typical_us: {2: 1.67, 4: 1.86, 8: 1.79, 16: 1.68, 32: 1.81, 64: 1.76, 128: 1.87, 256: 2.72,
        512: 2.48, 1K: 2.6, 2K: 3.02, 4K: 3.73}
