# The ACK is lost, so the SEND comes again after the timeout. It is delivered only once.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, timeout: 18}    # 1.07 s
  b: {host: right, type: rc}
faults:
  - drop: {packet: ack, nth: 1}
steps:
  - post_recv: {qp: b, length: 64, count: 2}
  - post_send: {qp: a, data: once}
  - poll: {cq: b, expect: [{wc: {byte_len: 4}}], within: 1ms}
  - poll: {cq: a, expect: [], within: 1s}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - poll: {cq: b, expect: []}
