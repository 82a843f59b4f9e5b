# A request whose Q_Key has the top bit set is sent with the Q_Key of its own QP.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: ud, qkey: 0x11}
  b: {host: right, type: ud, qkey: 0x11}
steps:
  - post_recv: {qp: b, length: 64}
  - post_send: {qp: a, to: b, remote_qkey: 0x80000000, data: hello}
  - poll: {cq: b, expect: [{wc: {byte_len: 45}}]}
