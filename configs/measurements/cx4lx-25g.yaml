origin: >-
  "NFS over RDMA Setup & Benchmark", https://github.com/charlie0129/blog
# A ConnectX-4 Lx in its usual slot. The sender is a slow Arm machine.
setup: {adapter: connectx-4, rate: 25g, pcie: 3.0x8, mtu: 1024}
limits:
  bandwidth_worst: 0.5
  rate_median: 157
series:
  - test: send_bw
    figures:
      msg_rate_mpps: {4: 1.767, 8: 1.822, 16: 1.814, 32: 1.828, 64: 1.804, 128: 2.087, 256: 2.203,
        512: 1.635, 1K: 1.613, 2K: 1.376, 4K: 0.701}
      bw_gbps: {8K: 23.06, 16K: 23.1, 32K: 23.12, 64K: 23.13, 128K: 23.14, 256K: 23.14, 512K: 23.15,
        1M: 23.15, 2M: 23.15, 4M: 23.15, 8M: 23.15}
