# A datagram with the wrong Q_Key vanishes. Its sender succeeds, and the receive waits on.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: ud}
  b: {host: right, type: ud, qkey: 0x11}
steps:
  - post_recv: {qp: b, length: 64}
  - post_send: {qp: a, to: b, remote_qkey: 0x12}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - reason: {qp: b, cause: qkey_mismatch, text: "datagram dropped: Q_Key 0x12, QP b expects 0x11"}
  - poll: {cq: b, expect: []}
