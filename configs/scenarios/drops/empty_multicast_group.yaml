# A datagram for a group without members reaches nobody.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: ud}
  b: {host: right, type: ud}
groups:
  nobody: {}
steps:
  - post_recv: {qp: b, length: 64}
  - post_send: {qp: a, to: nobody}
  - reason: {host: right, cause: no_multicast_member}
  - poll: {cq: b, expect: []}
