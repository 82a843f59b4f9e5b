# UC gives up a message that has lost a packet, and uses its receive for the next one.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: uc, peer: b}
  b: {host: right, type: uc}
buffers:
  inbox: {host: right, size: 4KiB}
faults:
  - drop: {nth: 2}
steps:
  - post_recv: {qp: b, wr_id: 1, buffer: inbox}
  - post_send: {qp: a, requests: [{length: 3000}, {length: 2000, data: {pattern: 2}}]}
  - poll: {cq: b, expect: [{wc: {wr_id: 1, byte_len: 2000}}]}
  - check: {buffer: inbox, length: 2000, data: {pattern: 2}}
  - reason: {qp: b, cause: message_abandoned}
  - poll: {cq: a, expect: [{wc: {status: success}, count: 2}]}
