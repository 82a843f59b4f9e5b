# mlx5 binds a window that its region does not cover, or lacks the rights for, as the exceptions
# in https://github.com/google/rdma-unit-test record. That such an access then fails is assumed.
adapter: connectx-5
family: mlx5
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  constant: {host: right, size: 128, region: 64, access: []}
windows:
  grant: {host: right, type: 1}
steps:
  - post_send: {qp: b, opcode: bind_mw, window: grant, buffer: constant, length: 128}
  - poll: {cq: b, expect: [{wc: {status: success, opcode: bind_mw}}]}
  - post_send: {qp: a, opcode: rdma_read, length: 64, remote: grant}
  - post_send: {qp: a, opcode: rdma_read, length: 72, remote: grant}
  - poll: {cq: a, expect: [{wc: {status: success}}, {wc: {status: rem_access_err}}]}
  - reason: {qp: b, cause: remote_out_of_bounds, text: ends 8 bytes past}
  - connect: [a, b]
  - post_send: {qp: a, opcode: rdma_write, data: hello, remote: grant}
  - poll: {cq: a, expect: [{wc: {status: rem_access_err}}]}
  - reason: {qp: b, cause: remote_no_right, text: lacks local_write}
  - check: {buffer: constant, data: {fill: 0}}
