# A failed QP looks for receives every 100 us. Simulating each look would take minutes.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, peer: b}
  b: {host: right}
steps:
  - modify_qp: {qp: a, state: err}
  - repeat: {times: 10, steps: [wait: 100000s]}
  - post_recv: {qp: a, wr_id: 1}
  - poll: {cq: a, within: 102us, expect: [{wc: {wr_id: 1, status: wr_flush_err}}]}
