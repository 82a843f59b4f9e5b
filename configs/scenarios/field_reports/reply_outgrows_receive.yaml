# iSER discovery on ConnectX worked with one target and failed with three, whose list was
# probably too long for the receive. From the Linux kernel's mailing lists.
adapter: connectx-3
family: mlx4
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_recv: {qp: b, length: 128, count: 2}
  - post_send: {qp: a, requests: [{length: 100}, {length: 300}]}
  - poll: {cq: b, expect: [{wc: {status: success}}, {wc: {status: loc_len_err, vendor_err: 0xd7}}]}
  - poll: {cq: a, expect: [{wc: {status: success}}, {wc: {status: rem_inv_req_err, vendor_err: 0x8a}}]}
