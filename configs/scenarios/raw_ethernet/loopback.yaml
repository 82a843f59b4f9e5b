# A port's own rules also see the frames that it sends. mlx4 delivers them to any QP but the sender.
# mlx5 keeps them from all QPs of the sender's context, unless a QP asks for them.
name: raw_loopback
adapter: [connectx-3, connectx-5]
link: ethernet
qps:
  a: {host: left, type: raw_packet}
  plain: {host: left, type: raw_packet}
  asking: {host: left, type: raw_packet, self_loopback: true}
  sniffer: {host: left, type: raw_packet}
  far: {host: right, type: raw_packet}
flows:
  a: {qp: a, dst_mac: "02:00:00:00:00:02"}
  plain: {qp: plain, dst_mac: "02:00:00:00:00:02"}
  asking: {qp: asking, dst_mac: "02:00:00:00:00:02"}
  sniffer: {qp: sniffer, type: sniffer}
  far: {qp: far, dst_mac: "02:00:00:00:00:02"}
steps:
  - post_recv: {qp: a, length: 64}
  - post_recv: {qp: plain, length: 64}
  - post_recv: {qp: asking, length: 64}
  - post_recv: {qp: sniffer, length: 64, count: 2}
  - post_recv: {qp: far, length: 64}
  - post_send: {qp: a, data: {hex: 020000000002 020000000001 88b5}}
  - poll: {cq: a, expect: [{wc: {opcode: send}}]}
  - poll: {cq: far, expect: [{wc: {opcode: recv}}]}
  - poll: {cq: asking, expect: [{wc: {opcode: recv}}]}
  - poll: {cq: sniffer, expect: [{wc: {opcode: recv}}]}
  - mlx4:
      - poll: {cq: plain, expect: [{wc: {opcode: recv}}]}
  - poll: {cq: plain, expect: []}
  - poll: {cq: a, expect: []}
  - poll: {cq: sniffer, expect: []}
