# A CQE is on its way over the bus when its QP is destroyed, and lands before the command ends.
# libmlx4 once cleaned the CQ before that command, and missed it (rdma-core commit 5936553a3).
adapter: [connectx-3, connectx-5]
profile: {pcie: {write_latency_ns: 100000}}    # a slow bus, to make the moment easy to hit
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: rdma_write}
  - wait: 50us
  - check_ring: {cq: a, mlx4: {owner: 1}, mlx5: {opcode: 0xf}}    # still empty
  - destroy: {qp: a}
  - check_ring: {cq: a, mlx4: {owner: 0, qpn: a}, mlx5: {opcode: 0, qpn: a}}
  - poll: {cq: a, expect: []}
