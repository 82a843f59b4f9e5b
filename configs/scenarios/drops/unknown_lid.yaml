# The switch drops a packet for a LID that no port has.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: ud}
  b: {host: right, type: ud}
steps:
  - post_send: {qp: a, to: b, ah: {dlid: 0x99}}
  - reason: {cause: no_route, text: "0x99"}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
