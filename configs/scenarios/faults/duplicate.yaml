# Every packet comes twice. RC delivers a message once; UD cannot tell, and delivers it twice.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
  c: {host: left, type: ud}
  d: {host: right, type: ud}
faults:
  - duplicate: {}
steps:
  - post_recv: {qp: b, length: 4KiB, count: 2}
  - post_recv: {qp: d, length: 64, count: 2}
  - post_send: {qp: a, length: 4KiB}
  - post_send: {qp: c, to: d, length: 8}
  - poll: {cq: b, expect: [{wc: {byte_len: 4KiB}}]}
  - poll: {cq: b, expect: []}
  - poll: {cq: d, expect: [{wc: {byte_len: 48}, count: 2}]}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - poll: {cq: a, expect: []}
