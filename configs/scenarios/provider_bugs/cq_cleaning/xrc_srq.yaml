# Destroying an XRC SRQ must take its CQEs, and only those, out of a shared CQ. libmlx4 once
# misread their SRQ number (rdma-core commit 70ff98087).
# libmlx5 does not clean them at all, and fails the next poll.
adapter: connectx-3
family: mlx4
cqs:
  both: {host: right}
srqs:
  doomed: {host: right, type: xrc, cq: both}
  kept: {host: right, type: xrc, cq: both}
qps:
  a: {host: left, type: xrc_send, peer: b}
  b: {host: right, type: xrc_recv}
steps:
  - post_recv: {srq: doomed, wr_id: 1, count: 2}
  - post_recv: {srq: kept, wr_id: 2}
  - post_send: {qp: a, requests: [{remote_srq: doomed}, {remote_srq: kept}, {remote_srq: doomed}]}
  - wait: idle
  - destroy: {srq: doomed}
  - poll: {cq: both, expect: [{wc: {wr_id: 2}}]}
  - poll: {cq: both, expect: []}
