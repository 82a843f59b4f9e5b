# An SRQ is a linked list. Receives that are polled out of order are linked out of order, and the
# adapter follows the links. libmlx4 once wrote them in the wrong byte order, and cut addresses to
# 32 bits (rdma-core commit 396d1788b). All buffers here lie above 4 GiB.
adapter: [connectx-3, connectx-5]
srqs:
  pool: {host: right, max_wr: 3}    # a ring of four, one of them the list's tail
qps:
  a: {host: left, type: rc, peer: x}
  b: {host: left, type: rc, peer: y}
  x: {host: right, type: rc, srq: pool}
  y: {host: right, type: rc, srq: pool}
buffers:
  inbox: {host: right, size: 100}
steps:
  - post_recv: {srq: pool, count: 3}
  - post_send: {qp: a}
  - wait: idle
  - post_send: {qp: b, count: 2}
  - poll: {cq: y, expect: [{wc: {status: success}, count: 2}]}    # frees WQEs 1 and 2, but not 0
  - post_recv: {srq: pool, requests: [{wr_id: 1}, {wr_id: 2, buffer: inbox}]}
  - post_send: {qp: a, requests: [{length: 0}, {length: 100, data: {pattern: 1}}]}
  - poll:
      cq: x
      expect:
        - {mlx4: {wqe_index: 0}, mlx5: {wqe_counter: 0}}
        - {wc: {wr_id: 1}, mlx4: {wqe_index: 3}, mlx5: {wqe_counter: 3}}
        - {wc: {wr_id: 2}, mlx4: {wqe_index: 1}, mlx5: {wqe_counter: 1}}
  - check: {buffer: inbox, data: {pattern: 1}}
