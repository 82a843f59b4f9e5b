# Latencies decide how many packets follow the lost one before the sender goes back.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, peer: b, mtu: 256}
  b: {host: right, mtu: 256}
buffers:
  target: {host: right, size: 64KiB}
faults:
  - drop: {host: left, nth: 3}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_write, length: 64KiB, remote: target}
  - poll: {cq: a, expect: [{wc: {wr_id: 1}}]}
