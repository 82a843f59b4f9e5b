# An mlx5 WQE states its own index. This one is also changed on its way to the adapter.
adapter: connectx-5
family: mlx5
profile: {queue_checks: true}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: rdma_write, patch: {offset: 2, data: {hex: "07"}}}
  - reason: {qp: a, cause: wqe_misnumbered, text: send WQE 0 of QP a states index 7}
  - reason: {qp: a, cause: wqe_changed_after_doorbell, text: byte 2 was 0x00 and is 0x07}
