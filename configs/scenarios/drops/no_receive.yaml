# UC and UD do not wait for a receive: the message is gone.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: uc, peer: b}
  b: {host: right, type: uc}
  c: {host: left, type: ud}
  d: {host: right, type: ud}
steps:
  - post_send: {qp: a}
  - post_send: {qp: c, to: d}
  - reason: {qp: b, cause: no_receive}
  - reason: {qp: d, cause: no_receive}
  - post_recv: {qp: b, length: 64}
  - post_recv: {qp: d, length: 64}
  - poll: {cq: b, expect: []}
  - poll: {cq: d, expect: []}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
