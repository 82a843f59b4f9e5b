# The service level and path bits of a connection reach the receiver's CQE too.
adapter: [connectx-3, connectx-5]
hosts:
  left: {lmc: 1}    # LIDs 2 and 3
  right: {lmc: 1}
qps:
  a: {host: left, type: rc, peer: b, sl: 6, src_path_bits: 1, dest_path_bits: 1}
  b: {host: right, type: rc, src_path_bits: 1, dest_path_bits: 1}
steps:
  - post_recv: {qp: b, length: 100}
  - post_send: {qp: a, length: 100}
  - poll: {cq: b, expect: [{wc: {sl: 6, slid: 3, dlid_path_bits: 1}}]}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
