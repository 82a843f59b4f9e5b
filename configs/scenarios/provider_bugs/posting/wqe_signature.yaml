# With MLX5_QP_SIGNATURE the adapter checks a checksum over each WQE. libmlx5 once took it over
# the wrong length (rdma-core commit 8cde18462).
adapter: connectx-5
family: mlx5
qps:
  a: {host: left, type: rc, peer: b, signature: true}
  b: {host: right, type: rc, signature: true}
steps:
  - post_recv: {qp: b, length: 400, count: 3}
  - post_send: {qp: a, length: 100}
  - post_send: {qp: a, sges: [{length: 100}, {length: 100}, {length: 100}, {length: 100}]}
  - poll: {cq: b, expect: [{wc: {byte_len: 100}}, {wc: {byte_len: 400}}]}
  - post_send: {qp: a, length: 100, patch: {offset: 19, data: {hex: "01"}}}
  - poll: {cq: a, expect: [{wc: {status: success}, count: 2}, {wc: {status: loc_qp_op_err}, reason: wqe_signature}]}
