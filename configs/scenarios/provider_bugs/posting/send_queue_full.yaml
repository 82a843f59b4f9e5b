# No request completes while the peer has no receive, so the send queue fills. The post must then
# return ENOMEM, where libmlx5 once returned -1 (rdma-core commit 0b5d52ea9).
adapter: connectx-5
family: mlx5
qps:
  a: {host: left, type: rc, peer: b, max_send_wr: 4, max_send_sge: 1, max_inline_data: 0}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, count: 4}
  - poll: {cq: a, expect: [], within: 1ms}
  - post_send: {qp: a, errno: ENOMEM, bad_wr: 0}
  - post_recv: {qp: b}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - post_send: {qp: a}
