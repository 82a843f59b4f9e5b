origin: >-
  https://github.com/marconetto/azadventures, chapter 17.
# Azure HBv3 virtual machines, so there are switches.
setup: {adapter: connectx-6, rate: hdr, mtu: 4096, path: switches}
limits:
  latency_median: 3.5
  latency_worst: 20.5
  offset_ns: 610
  rate_median: 2
series:
  - test: send_lat
    figures:
      t_typical_us: {2: 1.6, 4: 1.58, 8: 1.58, 16: 1.58, 32: 1.58, 64: 1.65, 128: 1.68, 256: 2.12,
        512: 2.16, 1K: 2.21, 2K: 2.34, 4K: 2.85, 8K: 3.19, 16K: 3.76}
  - test: send_bw
    figures:
      msg_rate_mpps: {4: 4.84, 8: 4.894, 16: 4.888, 32: 4.892, 64: 4.89, 128: 4.882, 256: 4.873,
        512: 4.854, 1K: 4.822, 2K: 4.762, 4K: 4.68}
      bw_gbps: {8K: 197.41, 16K: 197.53}
