# An XRC SRQ is destroyed while a message is filling one of its receives. The rest is refused,
# and no completion names the SRQ that is gone.
adapter: [connectx-3, connectx-5]
srqs:
  s: {host: right, type: xrc}
qps:
  a: {host: left, type: xrc_send, peer: b}
  b: {host: right, type: xrc_recv}
steps:
  - post_recv: {srq: s, length: 1MiB}
  - post_send: {qp: a, length: 1MiB, remote_srq: s}
  - wait: 20us
  - destroy: {srq: s}
  - poll: {cq: a, expect: [{wc: {status: rem_inv_req_err}}]}
  - reason: {qp: b, cause: unknown_xrc_srq}
  - async_event: {host: right, expect: [{type: qp_req_err, qp: b}]}
  - poll: {cq: s, expect: []}
