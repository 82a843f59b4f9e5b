origin: >-
  Course notes "Low level performance on Infiniband cards" in a public GitHub repository, which hold
  "ib_read_bw ct1pt-tnode002".
# The rate is inferred from the bandwidth.
setup: {adapter: connectx-6, rate: hdr100, mtu: 4096}
limits:
  offset_ns: 150
  bandwidth_worst: 1
series:
  - test: send_lat
    figures:
      t_typical_us: {2: 1}
  - test: read_bw
    figures:
      bw_gbps: {64K: 98.22}
