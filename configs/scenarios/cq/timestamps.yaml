# A timestamp counts cycles of the core clock. At 100 MHz, a second is 100,000,000 of them.
adapter: [connectx-3, connectx-5]
profile: {core_clock_mhz: 100}
cqs:
  a: {host: left, timestamps: true}
  b: {host: right, timestamps: true}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_recv: {qp: b, length: 100}
  - wait: 1s
  - post_send: {qp: a, length: 100}
  - poll: {cq: b, expect: [{wc: {byte_len: 100, timestamp: {min: 100000000, max: 110000000}}}]}
  - wait: 50s    # past 32 bits
  - post_send: {qp: a, opcode: rdma_write}
  - poll:
      cq: a
      expect:
        - wc: {timestamp: {min: 100000000, max: 110000000}}
        - wc: {timestamp: {min: 5100000000, max: 5110000000}}
