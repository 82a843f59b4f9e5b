# An atomic's answer is lost. The responder repeats the answer, not the addition.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  old: {host: left, size: 8}
  counter: {host: right, data: {u64: 40}}
faults:
  - drop: {packet: atomic_ack, nth: 1}
steps:
  - post_send: {qp: a, opcode: atomic_fetch_and_add, compare_add: 2, buffer: old, remote: counter}
  - poll: {cq: a, expect: [{wc: {opcode: fetch_add}}]}
  - check: {buffer: old, data: {u64: 40}}
  - check: {buffer: counter, data: {u64: 42}}
  - reason: injected_drop
