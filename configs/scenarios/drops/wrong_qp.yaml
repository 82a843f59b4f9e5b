# Datagrams for a QP that does not exist, one of another transport, and one that is not ready.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: ud}
  early: {host: right, type: ud, state: init}
  connected: {host: right, type: rc, peer: other}
  other: {host: left, type: rc}
steps:
  - post_send: {qp: a, to: early, remote_qpn: 0xabcd}
  - reason: {host: right, cause: no_such_qp, text: "0xabcd"}
  - post_send: {qp: a, to: connected}
  - reason: {qp: connected, cause: wrong_service}
  - post_recv: {qp: early, length: 64}
  - post_send: {qp: a, to: early}
  - reason: {qp: early, cause: qp_not_receiving, text: state INIT}
  - poll: {cq: a, expect: [{wc: {status: success}, count: 3}]}
  - poll: {cq: early, expect: []}
