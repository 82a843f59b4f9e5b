origin: >-
  Notes "命令工具" in a public GitHub repository, which hold "ib_send_lat -a -c UD -d mlx5_0 -i 1
  192.168.123.1".
# Rates are the receiver's.
setup: {adapter: connectx-4, rate: edr, connection: ud, mtu: 4096, path: direct}
limits:
  latency_median: 2.5
  latency_worst: 4.5
  rate_median: 11
series:
  - test: send_bw
    figures:
      msg_rate_mpps: {4: 4.748, 8: 4.16, 16: 6.11, 32: 5.82, 64: 5.67, 128: 5.781, 256: 6.068,
        512: 6.055, 1K: 5.385, 2K: 4.689, 4K: 2.453}
  - test: send_lat
    figures:
      t_typical_us: {2: 0.81, 4: 0.79, 8: 0.78, 16: 0.78, 32: 0.84, 64: 0.84, 128: 0.87, 256: 1.17,
        512: 1.25, 1K: 1.37, 2K: 1.6, 4K: 2.07}
