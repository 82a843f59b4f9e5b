# The service level is the top four bits of a 16-bit field. libmlx4 once declared eight (rdma-core
# commit 114360f1e), and Linux once forgot to swap its bytes.
adapter: connectx-3
family: mlx4
qps:
  a: {host: left, type: ud, sl: 9}
  b: {host: right, type: ud}
steps:
  - post_recv: {qp: b, length: 64}
  - post_send: {qp: a, to: b}
  - poll: {cq: b, expect: [{wc: {sl: 9}, mlx4: {sl_vid: 0x9000}}]}
