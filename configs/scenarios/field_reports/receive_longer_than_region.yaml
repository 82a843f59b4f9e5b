# These adapters check only the bytes that they write, so a receive's SGE may run past its region
# if the message does not. From https://github.com/google/rdma-unit-test (unit/rc_test.cc).
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  inbox: {host: right, size: 8KiB, region: 4KiB}
steps:
  - post_recv: {qp: b, buffer: inbox, length: 4128}
  - post_send: {qp: a, length: 4KiB, data: {pattern: 1}}
  - poll: {cq: b, expect: [{wc: {status: success, byte_len: 4KiB}}]}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - check: {buffer: inbox, length: 4KiB, data: {pattern: 1}}
