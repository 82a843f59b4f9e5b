# Many small messages, sixteen at a time.
vars: {rounds: 10}
qps:
  a: {host: left, peer: b}
  b: {host: right}
steps:
  - repeat:
      times: $rounds
      steps:
        - post_recv: {qp: b, count: 16, length: 100}
        - post_send: {qp: a, count: 16, length: 100}
        - poll: {cq: a, expect: [{count: 16}]}
        - poll: {cq: b, expect: [{count: 16}]}
  - post_recv: {qp: b, wr_id: 7, length: 100}
  - post_send: {qp: a, wr_id: 8, length: 100}
  - poll: {cq: b, expect: [{wc: {wr_id: 7}}]}
