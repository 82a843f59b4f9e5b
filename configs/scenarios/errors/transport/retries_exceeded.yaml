# Nothing answers. The request is sent once and retried twice, and each wait takes from one to
# four times 4.096 us * 2^18 = 1.07 s.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, timeout: 18, retry_cnt: 2}
  b: {host: right, type: rc}
steps:
  - destroy: {qp: b}
  - timed:
      min: 3.22s
      max: 12.9s
      steps:
        - post_send: {qp: a, wr_id: 1, opcode: send, length: 20}
        - poll:
            cq: a
            expect:
              - wc: {wr_id: 1, status: retry_exc_err}
                mlx4: {syndrome: 0x15}
                mlx5: {opcode: 0xd, syndrome: 0x15, vendor_err: 0x81, hw_err_synd: 0}
                reason: {cause: retries_exceeded, text: retried 2 times}
  - reason: {host: right, cause: no_such_qp, count: 3}
  - reason: {count: 0}
  - query_qp: {qp: a, state: err}
