# An SRQ reports once that fewer receives are left than its limit, and can be armed again.
adapter: [connectx-3, connectx-5]
srqs:
  pool: {host: right, limit: 3}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc, srq: pool}
steps:
  - post_recv: {srq: pool, count: 4}
  - post_send: {qp: a}
  - async_event: {host: right, expect: []}    # three are left
  - post_send: {qp: a}
  - async_event: {host: right, expect: [{type: srq_limit_reached, srq: pool}]}
  - post_send: {qp: a}
  - async_event: {host: right, expect: []}
  - modify_srq: {srq: pool, limit: 1}
  - post_send: {qp: a}
  - async_event: {host: right, expect: [{type: srq_limit_reached, srq: pool}]}
