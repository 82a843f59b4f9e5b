# A profile of the user's own, a variable, a sweep, an anchor and a fault.
adapter: ../profiles/narrow.yaml
seed: 3
vars: {size: 4KiB}
sweep:
  link: [infiniband, ethernet]
qps:
  a: {host: left, type: rc, peer: b, mtu: 1024}
  b: {host: right, type: IBV_QPT_RC, mtu: 1024}
buffers:
  target: {host: right, size: $size}
faults:
  - drop: {host: left, nth: 3}
steps:
  - post_send: &write {qp: a, opcode: rdma_write, length: $size, remote: target, wr_id: 1}
  - post_send: {<<: *write, opcode: rdma_read, wr_id: 2}
  - poll: {cq: a, within: 10ms, expect: [{wc: {wr_id: 1}}, {wc: {wr_id: 2, byte_len: {min: 1}}}]}
