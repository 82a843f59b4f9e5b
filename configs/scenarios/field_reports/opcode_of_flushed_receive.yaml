# libmlx5 does not set the opcode of a failed completion, so a flushed receive does not say that
# it is one. Only the CQE does. https://github.com/ofiwg/libfabric/pull/4848
adapter: connectx-5
family: mlx5
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_recv: {qp: b, wr_id: 1}
  - modify_qp: {qp: b, state: err}
  - poll: {cq: b, expect: [{wc: {wr_id: 1, status: wr_flush_err, opcode: {not: recv}}, mlx5: {opcode: 0xe}}]}
