# The second of four packets is lost. The third draws a NAK, and the sender goes back to the
# second long before its timer would have run out.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  inbox: {host: right, size: 4KiB}
faults:
  - drop: {host: left, nth: 2}
steps:
  - post_recv: {qp: b, buffer: inbox}
  - post_send: {qp: a, length: 4KiB, data: {pattern: 1}}
  - poll: {cq: a, expect: [{wc: {status: success}}], within: 1ms}
  - poll: {cq: b, expect: [{wc: {byte_len: 4KiB}}]}
  - check: {buffer: inbox, data: {pattern: 1}}
  - reason: {cause: injected_drop, text: PSN 0x1}
  - reason: {qp: b, cause: psn_ahead, text: "PSN 0x2, QP b expects 0x1"}
