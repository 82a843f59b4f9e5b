# A delayed datagram is overtaken by the next.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: ud}
  b: {host: right, type: ud}
faults:
  - delay: {nth: 1, by: 50us}
steps:
  - post_recv: {qp: b, length: 64, count: 2}
  - post_send: {qp: a, requests: [{to: b, length: 1}, {to: b, length: 2}]}
  - poll: {cq: b, expect: [{wc: {byte_len: 42}}, {wc: {byte_len: 41}}]}
