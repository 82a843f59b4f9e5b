# ibv_get_cq_event's manual page arms the CQ again before it polls. A CQE that has had its event
# raises no second one, but one that came after that event does. The rule is from the ConnectX
# programmer's manual, as quoted on the linux-rdma list.
adapter: [connectx-3, connectx-5]
cqs:
  a: {host: left, channel: true}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - arm: a
  - post_send: {qp: a, opcode: rdma_write}
  - cq_event: a
  - arm: a
  - cq_event: {cq: a, expect: false}
  - post_send: {qp: a, opcode: rdma_write, count: 2}
  - cq_event: a                               # for the first of these
  - wait: idle
  - arm: a
  - cq_event: a                               # for the second
  - arm: a
  - cq_event: {cq: a, expect: false}
  - poll: {cq: a, expect: [{wc: {status: success}, count: 3}]}
