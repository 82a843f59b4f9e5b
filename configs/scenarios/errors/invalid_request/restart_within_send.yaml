# The sender starts afresh while the receiver is in the middle of a SEND. A receive is in use,
# so the error comes as its completion and not as an event.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
faults:
  - drop: {packet: send_last, count: 1}
steps:
  - post_recv: {qp: b, requests: [{wr_id: 1, length: 2KiB}, {wr_id: 2}]}
  - post_send: {qp: a, length: 2KiB}
  - wait: 100us
  - modify_qp: {qp: a, state: reset}
  - modify_qp: {qp: a, state: init}
  - modify_qp: {qp: a, state: rtr}
  - modify_qp: {qp: a, state: rts, psn: 1}
  - post_send: {qp: a, length: 8}
  - poll: {cq: a, expect: [{wc: {status: rem_inv_req_err}}]}
  - poll:
      cq: b
      expect:
        - {wc: {wr_id: 1, status: rem_inv_req_err}, reason: opcode_out_of_sequence}
        - {wc: {wr_id: 2, status: wr_flush_err}}
  - async_event: {host: right, expect: []}
