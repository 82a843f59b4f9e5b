# A message of the largest size arrives whole; one byte more fails before anything is sent.
# The profile lowers the limit from 1 GiB to 64 KiB.
adapter: [connectx-3, connectx-5]
profile: {limits: {log_max_message: 16}}
vars: {largest: 65536, too_large: 65537}
qps:
  a: {host: left, type: rc, peer: b, mtu: 4096}
  b: {host: right, type: rc}
buffers:
  inbox: {host: right, size: $largest}
steps:
  - post_recv: {qp: b, buffer: inbox, count: 2}
  - post_send: {qp: a, length: $largest, data: {pattern: 1}}
  - poll: {cq: b, expect: [{wc: {byte_len: $largest}}]}
  - check: {buffer: inbox, data: {pattern: 1}}
  - post_send: {qp: a, length: $too_large}
  - poll:
      cq: a
      expect: [{wc: {status: success}}, {wc: {status: loc_len_err}, reason: message_too_long}]
  - poll: {cq: b, expect: []}
