# A port reports both changes of its link. A connection outlives a short outage by retrying.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - inject: {link_down: left}
  - async_event: {host: left, expect: [port_err]}
  - post_send: {qp: a, opcode: rdma_write}
  - reason: link_down
  - inject: {link_up: left}
  - async_event: {host: left, expect: [port_active]}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - async_event: {host: right, expect: []}    # its own link, to the switch, stayed up
