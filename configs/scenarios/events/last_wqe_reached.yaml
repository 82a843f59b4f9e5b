# A failed QP flushes nothing from its SRQ. An event says that it will take no more from there.
adapter: [connectx-3, connectx-5]
srqs:
  pool: {host: right}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc, srq: pool}
  c: {host: left, type: rc, peer: d}
  d: {host: right, type: rc, srq: pool}
steps:
  - post_recv: {srq: pool, wr_id: 1}
  - modify_qp: {qp: b, state: err}
  - async_event: {host: right, expect: [{type: qp_last_wqe_reached, qp: b}]}
  - poll: {cq: b, expect: []}
  - post_send: {qp: c}
  - poll: {cq: d, expect: [{wc: {wr_id: 1, status: success}}]}
