# The adapter dies with sends of two QPs pending on one CQ. It completes none of them. Linux makes
# up their completions for its own users, and once let one QP's overwrite the other's ("IB/mlx4: Fix
# possible incorrect cq completions flushing in internal error state", 2015).
adapter: [connectx-3, connectx-5]
cqs:
  both: {host: left}
qps:
  a: {host: left, type: rc, peer: x, cq: both}
  b: {host: left, type: rc, peer: y, cq: both}
  x: {host: right, type: rc}
  y: {host: right, type: rc}
steps:
  - post_send: {qp: a, count: 2}    # they wait for receives
  - post_send: {qp: b, count: 2}
  - wait: 100us
  - inject: {fatal: left}
  - async_event: {host: left, expect: [device_fatal]}
  - poll: {cq: both, expect: []}
