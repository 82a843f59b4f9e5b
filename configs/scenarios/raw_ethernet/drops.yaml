# Ethernet has no acknowledgements. The send succeeds, and only the reason tells of the drop.
name: raw_drops
adapter: [connectx-3, connectx-5]
link: ethernet
vars:
  frame: {hex: 020000000002 020000000001 88b5}
qps:
  a: {host: left, type: raw_packet}
  b: {host: right, type: raw_packet}
flows:
  to_b: {qp: b, dst_mac: "02:00:00:00:00:02"}
steps:
  - post_send: {qp: a, data: {hex: 020000000003 020000000001 8100 0007 88b5}}
  - reason: {cause: no_flow_rule, text: "02:00:00:00:00:03 dropped: no steering rule matches it (VLAN 7, EtherType 0x88b5)"}
  - post_send: {qp: a, data: $frame}
  - reason: {cause: no_receive_for_frame, qp: b, text: QP b has no receive posted}
  - inject: {corrupt: {nth: 1}}
  - post_send: {qp: a, data: $frame}
  - reason: bad_fcs
  - modify_qp: {qp: b, state: err}
  - post_send: {qp: a, data: $frame}
  - reason: {cause: qp_not_receiving, qp: b}
  - poll: {cq: a, expect: [{wc: {status: success}, count: 4}]}
  - poll: {cq: b, expect: []}
