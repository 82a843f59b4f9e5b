# Lanes of weights 3 and 1 share the link to the sink. The first flow has three quarters of it, and the
# second has it alone afterwards, which makes half of it in all.
adapter: connectx-5
profile:
  link: {infiniband_gbps: 10, weights: [1, 3, 1, 1, 1, 1, 1, 1]}
qps:
  a: {host: one, peer: x, sl: 1}
  b: {host: two, peer: y, sl: 2}
  x: {host: sink}
  y: {host: sink}
steps:
  - traffic:
      flows:
        - {qp: a, opcode: rdma_write, length: 64KiB, count: 4}
        - {qp: b, opcode: rdma_write, length: 64KiB, count: 4}
      expect: {flow_max_gbps: {min: 6.8, max: 7.5}, flow_min_gbps: {min: 4.6, max: 5}}
