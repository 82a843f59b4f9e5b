name: lost_packet
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, peer: b, mtu: 256}
  b: {host: right}
buffers:
  target: {host: right, size: 1KiB}
faults:
  - drop: {host: left, nth: 2}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 1KiB, data: {pattern: 1}, remote: target}
  - poll: {cq: a, expect: [{}], within: 100us}
  - check: {buffer: target, data: {pattern: 1}}
  - reason: {cause: injected_drop, text: PSN 0x1}
  - reason: {cause: injected_drop, count: 0}
  - inject: {corrupt: {host: right, direction: in, packet: write_last, count: 1}}
  - timed:
      min: 60ms
      steps:
        - post_send: {qp: a, opcode: rdma_write, length: 1KiB, remote: target}
        - poll: {cq: a, expect: [{}]}
  - reason: bad_icrc
---
name: reordered_and_doubled
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: ud}
  b: {host: right, type: ud}
faults:
  - delay: {nth: 1, by: 50us}
  - duplicate: {nth: 2}
steps:
  - post_recv: {qp: b, length: 100, count: 4}
  - post_send: {qp: a, requests: [{to: b, length: 1}, {to: b, length: 2}]}
  - poll: {cq: b, expect: [{wc: {byte_len: 42}, count: 2}, {wc: {byte_len: 41}}]}
  - poll: {cq: b, expect: []}
---
name: bad_cable
adapter: [connectx-3, connectx-5]
sweep:
  fabric: [switch, direct]
qps:
  a: {host: left, peer: b}
  b: {host: right}
buffers:
  target: {host: right, size: 64KiB}
faults:
  - drop: {share: 1%}
  - delay: {share: 0.01, by: 1us, jitter: 5us}
  - duplicate: {share: 5%}
steps:
  - repeat:
      times: 20
      steps:
        - write: {buffer: target, data: {fill: 0}}
        - post_send: {qp: a, opcode: rdma_write, length: 64KiB, data: {pattern: 3}, remote: target}
        - poll: {cq: a, expect: [{}]}
        - check: {buffer: target, data: {pattern: 3}}
  - reason: {cause: injected_drop, count: 5}
---
name: link_flap
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, peer: b}
  b: {host: right}
faults:
  - link_down: {host: right, after: 1us, for: 1ms}
steps:
  - async_event: {host: right, expect: [port_err]}
  - post_send: {qp: a, opcode: rdma_write}
  - poll: {cq: a, expect: [], within: 500us}
  - async_event: {host: right, expect: [port_active]}
  - poll: {cq: a, expect: [{}]}
  - inject: {link_down: left}
  - inject: {link_up: {host: left, after: 10us}}
  - async_event: {host: left, expect: [port_err, port_active]}
---
name: failing_adapter
adapter: [connectx-3, connectx-5]
cqs:
  spare: {host: left, later: true}
qps:
  a: {host: left, peer: b}
  b: {host: right}
faults:
  - fail_request: {qp: a, nth: 2, status: bad_resp_err}
  - fail_command: {host: left, status: limit_exceeded}
steps:
  - create: {cq: spare, errno: ENOMEM}
  - create: {cq: spare}
  - post_send: {qp: a, opcode: rdma_write, count: 3}
  - poll:
      cq: a
      expect: [{}, {wc: {status: bad_resp_err}, reason: injected}, {wc: {status: wr_flush_err}}]
  - inject: {fatal: right}
  - async_event: {host: right, expect: [device_fatal]}
