# A port drops a packet that has its LID but somebody else's GID.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: ud}
  b: {host: right, type: ud}
steps:
  - post_recv: {qp: b, length: 64}
  - post_send: {qp: a, to: b, ah: {grh: true, dgid: "fe80::99"}}
  - reason: {host: right, cause: wrong_destination, text: GID ending in 0x99}
  - poll: {cq: b, expect: []}
