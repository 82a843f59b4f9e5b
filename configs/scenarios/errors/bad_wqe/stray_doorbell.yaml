# A doorbell with no new WQE behind it, or for a QP that does not exist, does nothing.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - doorbell: a
  - mlx4:
      - doorbell: {qp: a, data: {hex: 00ffff00}}
  - mlx5:
      - doorbell: {qp: a, data: {hex: 00000000 00ffff00}}
  - reason: {host: left, cause: doorbell_ignored, text: "0xffff"}
  - poll: {cq: a, expect: []}
  - post_send: {qp: a, opcode: rdma_write}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
