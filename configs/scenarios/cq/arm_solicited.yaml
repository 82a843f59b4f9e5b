# Armed for solicited completions, a CQ wakes only for a message so marked, or for an error.
adapter: [connectx-3, connectx-5]
cqs:
  b: {host: right, channel: true}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_recv: {qp: b, length: 100, count: 3}
  - arm: {cq: b, solicited: true}
  - post_send: {qp: a, length: 100}
  - cq_event: {cq: b, expect: false}
  - post_send: {qp: a, length: 100, solicited: true}
  - cq_event: b
  - poll: {cq: b, expect: [{mlx5: {se: 0}}, {mlx5: {se: 1}}]}
  - arm: {cq: b, solicited: true}
  - cq_event: {cq: b, expect: false}
  - post_send: {qp: a, length: 101}
  - cq_event: b
  - poll: {cq: b, expect: [{wc: {status: loc_len_err}}]}
