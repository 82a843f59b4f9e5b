# A SEND may invalidate only a type 2 window. Here it names a region, which stays usable.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  region: {host: right, size: 64}
steps:
  - post_recv: {qp: b, wr_id: 1, length: 64}
  - post_send: {qp: a, wr_id: 2, opcode: send_with_inv, invalidate_rkey: region}
  - poll: {cq: b, expect: [{wc: {wr_id: 1, status: {not: success}}, reason: remote_invalidate_refused}]}
  - poll: {cq: a, expect: [{wc: {wr_id: 2, status: rem_access_err}}]}
  - connect: [a, b]
  - post_send: {qp: a, opcode: rdma_write, data: hello, remote: region}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
