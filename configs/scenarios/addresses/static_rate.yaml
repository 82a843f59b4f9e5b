# A static rate spaces the packets out. At 2.5 Gb/s, 2 Gb/s after line encoding, 64 KiB take
# about 260 us; at the link's own rate they take a twentieth of that.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, static_rate: 2_5_gbps}
  b: {host: right, type: rc}
  c: {host: left, type: ud}
  d: {host: right, type: ud}
buffers:
  target: {host: right, size: 64KiB}
  source: {host: left, size: 64KiB}
steps:
  - timed:
      min: 200us
      max: 300us
      steps:
        - post_send: {qp: a, opcode: rdma_write, length: 64KiB, remote: target}
        - poll: {cq: a, expect: [{wc: {status: success}}]}
  # The answer to a READ goes at the rate of the QP that gives it.
  - timed:
      min: 200us
      max: 300us
      steps:
        - post_send: {qp: b, opcode: rdma_read, length: 64KiB, remote: source}
        - poll: {cq: b, expect: [{wc: {status: success}}]}
  - post_recv: {qp: d, length: 4136, count: 16}
  - timed:
      min: 180us
      max: 300us
      steps:
        - post_send: {qp: c, to: d, length: 4KiB, count: 16, ah: {static_rate: 2_5_gbps}}
        - poll: {cq: d, expect: [{wc: {byte_len: 4136}, count: 16}]}
