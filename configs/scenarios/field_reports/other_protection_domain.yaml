# A region in another protection domain is as good as none, at either end. Expected of
# ConnectX-3 and -4 by https://github.com/google/rdma-unit-test (unit/pd_test.cc).
adapter: [connectx-3, connectx-5]
sweep:
  vars.opcode: [rdma_write, rdma_read, atomic_fetch_and_add]
vars: {opcode: rdma_write}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  foreign_local: {host: left, size: 8, pd: other}
  foreign_remote: {host: right, size: 8, pd: other}
  target: {host: right, size: 8}
steps:
  - post_send: {qp: a, opcode: $opcode, buffer: foreign_local, remote: target}
  - poll: {cq: a, expect: [{wc: {status: loc_prot_err}, reason: {text: protection domain}}]}
  - connect: [a, b]
  - post_send: {qp: a, opcode: $opcode, length: 8, remote: foreign_remote}
  - poll: {cq: a, expect: [{wc: {status: rem_access_err}}]}
  - reason: {qp: b, cause: remote_wrong_domain}
