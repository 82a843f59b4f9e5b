# An armed CQ raises one event, for its next completion. Each arming carries a sequence number
# of two bits, so five rounds take it through its wrap.
adapter: [connectx-3, connectx-5]
cqs:
  a: {host: left, channel: true}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: rdma_write}
  - cq_event: {cq: a, expect: false}          # not armed
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - repeat:
      times: 5
      steps:
        - arm: a
        - cq_event: {cq: a, expect: false}
        - post_send: {qp: a, opcode: rdma_write, count: 2}
        - cq_event: a
        - cq_event: {cq: a, expect: false}    # one event for both
        - poll: {cq: a, expect: [{wc: {status: success}, count: 2}]}
