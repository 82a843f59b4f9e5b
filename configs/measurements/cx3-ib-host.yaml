origin: >-
  "Benchmarking FreeFlow", host baseline, https://github.com/rhiswell/freeflow-rdma-bench
# The rate is inferred from the plateau of 39.3 Gb/s. Both ends may have been on one adapter.
setup: {adapter: connectx-3, rate: fdr10}
limits:
  offset_ns: 140
  bandwidth_worst: 1.5
  rate_median: 5
series:
  - test: send_bw
    figures:
      msg_rate_mpps: {4: 7.36, 8: 7.387, 16: 6.92, 32: 7.651, 64: 8.572, 128: 7.924, 256: 7.748,
        512: 7.985, 1K: 4.493, 2K: 2.343, 4K: 1.186}
      bw_gbps: {8K: 39.1, 16K: 39.2, 32K: 39.29, 64K: 39.31, 128K: 39.33, 256K: 39.34, 512K: 39.34,
        1M: 39.34, 2M: 39.34, 4M: 39.34, 8M: 39.34}
  - test: write_bw
    figures:
      msg_rate_mpps: {4: 6.76, 8: 6.738, 16: 8.052, 32: 7.785, 64: 7.519, 128: 7.347, 256: 8.064,
        512: 7.297, 1K: 4.588, 2K: 2.369, 4K: 1.168}
      bw_gbps: {8K: 39.25, 16K: 39.3, 32K: 39.32, 64K: 39.33, 128K: 39.33, 256K: 38.77, 512K: 39.34,
        1M: 39.04, 2M: 39.21, 4M: 39.16, 8M: 39.16}
  - test: write_lat
    figures:
      t_typical_us: {2: 0.7}
  - test: send_lat
    figures:
      t_typical_us: {2: 0.77}
