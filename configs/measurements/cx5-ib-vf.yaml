origin: >-
  "RDMA with Infiniband", in the documentation of https://github.com/spidernet-io/spiderpool
# SR-IOV. The rate is not given.
setup: {adapter: connectx-5, mtu: 4096}
limits:
  offset_ns: 170
series:
  - test: read_lat
    figures:
      t_typical_us: {2: 1.9}
