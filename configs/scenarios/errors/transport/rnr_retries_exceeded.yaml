# The peer has no receive. It asks for a pause of 10.24 ms each time, and gets three tries.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, rnr_retry: 2}
  b: {host: right, type: rc, min_rnr_timer: 20}
steps:
  - timed:
      min: 20.48ms
      max: 31ms
      steps:
        - post_send: {qp: a, wr_id: 1, opcode: send, length: 20}
        - post_send: {qp: a, wr_id: 2, opcode: send}
        - poll:
            cq: a
            expect:
              - wc: {wr_id: 1, status: rnr_retry_exc_err, vendor_err: 0x87}
                mlx4: {syndrome: 0x16}
                mlx5: {opcode: 0xd, syndrome: 0x16, hw_err_synd: 0}
                reason: rnr_retries_exceeded
              - wc: {wr_id: 2, status: wr_flush_err}
  - reason: {qp: b, cause: no_receive, count: 3}
  - reason: {cause: no_receive, count: 0}
  - query_qp: {qp: b, state: rts}
