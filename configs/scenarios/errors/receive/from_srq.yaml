# A bad receive in an SRQ fails the QP that took it. The SRQ keeps its other receives.
adapter: [connectx-3, connectx-5]
srqs:
  pool: {host: right}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc, srq: pool}
steps:
  - post_recv: {srq: pool, requests: [{wr_id: 1}, {wr_id: 2, length: 100, lkey: 0x12345678}, {wr_id: 3}]}
  - post_send: {qp: a, requests: [{length: 0}, {length: 100}]}
  - poll:
      cq: b
      expect:
        - wc: {wr_id: 1, status: success}
        - wc: {wr_id: 2, status: loc_prot_err}
          mlx4: {wqe_index: 1}
          mlx5: {opcode: 0xe, wqe_counter: 1, vendor_err: 0x32, hw_err_synd: 0x92}
  - async_event: {host: right, expect: [{type: qp_last_wqe_reached, qp: b}]}
  - poll: {cq: b, expect: []}
  - poll: {cq: a, expect: [{wc: {status: success}}, {wc: {status: rem_op_err}}]}
