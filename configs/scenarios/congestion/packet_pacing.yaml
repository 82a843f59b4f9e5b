# At 100 Mb/s, a frame of 1,226 bytes and the 24 around it take 100 us.
adapter: connectx-5
family: mlx5
link: ethernet
needs_line_rate: true
vars:
  frame: [{data: {hex: 020000000002 020000000001 88b5}}, {length: 1212}]
qps:
  a: {host: left, type: raw_packet}
  b: {host: right, type: raw_packet}
  c: {host: left, type: ud}
flows:
  to_b: {qp: b, dst_mac: "02:00:00:00:00:02"}
steps:
  - post_recv: {qp: b, length: 2KiB, count: 15}
  - modify_qp_rate_limit: {qp: a, rate_limit: 100000}
  - timed:
      min: 400us
      max: 440us
      steps:
        - post_send: {qp: a, sges: $frame, count: 5}
        - poll: {cq: b, expect: [{count: 5}]}
  # Three frames fit in this burst.
  - modify_qp_rate_limit: {qp: a, rate_limit: 100000, max_burst_sz: 3750}
  - wait: 1ms
  - timed:
      min: 200us
      max: 240us
      steps:
        - post_send: {qp: a, sges: $frame, count: 5}
        - poll: {cq: b, expect: [{count: 5}]}
  - modify_qp_rate_limit: {qp: a, rate_limit: 0}
  - timed:
      max: 40us
      steps:
        - post_send: {qp: a, sges: $frame, count: 5}
        - poll: {cq: b, expect: [{count: 5}]}
  # As in Linux, it is for raw QPs only, and up to the rate of the port.
  - modify_qp_rate_limit: {qp: c, rate_limit: 100000, errno: EINVAL}
  - modify_qp_rate_limit: {qp: a, rate_limit: 0xffffffff, errno: EINVAL}
