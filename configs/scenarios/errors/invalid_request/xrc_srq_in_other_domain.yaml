# An XRC request can reach only the SRQs of its target QP's domain.
adapter: [connectx-3, connectx-5]
srqs:
  foreign: {host: right, type: xrc, xrcd: other}
qps:
  a: {host: left, type: xrc_send, peer: b}
  b: {host: right, type: xrc_recv}
steps:
  - post_recv: {srq: foreign, length: 64}
  - post_send: {qp: a, remote_srq: foreign, data: hello}
  - poll: {cq: a, expect: [{wc: {status: rem_inv_req_err}}]}
  - reason: {qp: b, cause: unknown_xrc_srq}
  - poll: {cq: foreign, expect: []}
