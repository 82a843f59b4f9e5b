# A READ with one SGE of no bytes fails on mlx4, whose provider writes it as an inline segment.
# On mlx5 it succeeds whatever its rkey. From the exceptions of
# https://github.com/google/rdma-unit-test (internal/introspection_mlx4.h).
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: rdma_read, sges: [{length: 0}], rkey: 0xbad00}
  - mlx4:
      - poll: {cq: a, expect: [{wc: {status: loc_qp_op_err}, reason: inline_response_buffer}]}
  - mlx5:
      - poll: {cq: a, expect: [{wc: {status: success, byte_len: 0}}]}
