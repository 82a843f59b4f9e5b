# A byte count of 0 in a data segment means 2 GiB, so a provider must not write one for an empty
# SGE. libmlx4 once did (rdma-core commit 580e898a0); the patch below does the same.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_recv: {qp: b, length: 100, count: 2}
  - post_send: {qp: a, sges: [{length: 40}, {length: 0}, {length: 60}]}
  - poll: {cq: b, expect: [{wc: {byte_len: 100}}]}
  - post_send: {qp: a, length: 100, patch: {offset: 16, data: {hex: "00000000"}}}
  - poll:
      cq: a
      expect: [{wc: {status: success}}, {wc: {status: loc_len_err}, reason: {text: 2147483648 bytes}}]
