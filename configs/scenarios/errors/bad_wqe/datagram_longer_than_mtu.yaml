# A datagram is one packet. On UD a failed send stops only the send queue: receives go on, and
# the QP can be taken back to RTS.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: ud}
  b: {host: right, type: ud}
steps:
  - post_recv: {qp: a, wr_id: 3, length: 64}
  - post_recv: {qp: b, wr_id: 4, length: 4136}
  - post_send: {qp: a, to: b, wr_id: 1, length: 4097}
  - post_send: {qp: a, to: b, wr_id: 2, length: 8}
  - poll:
      cq: a
      expect:
        - {wc: {wr_id: 1, status: loc_len_err}, reason: {cause: message_too_long, text: at most 4096}}
        - {wc: {wr_id: 2, status: wr_flush_err}}
  - query_qp: {qp: a, state: sqe}
  - post_send: {qp: b, to: a, length: 8, signaled: false}
  - poll: {cq: a, expect: [{wc: {wr_id: 3, status: success}}]}
  - modify_qp: {qp: a, state: rts}
  - post_send: {qp: a, to: b, length: 4096}
  - poll: {cq: b, expect: [{wc: {wr_id: 4, byte_len: 4136}}]}
