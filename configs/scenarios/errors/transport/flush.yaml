# A QP that is moved to the error state flushes both queues, unsignalled requests too, and all
# that is posted to it later.
adapter: [connectx-3, connectx-5]
cqs:
  sends: {host: left}
  receives: {host: left}
qps:
  a: {host: left, type: rc, peer: b, send_cq: sends, recv_cq: receives}
  b: {host: right, type: rc}
steps:
  - post_recv: {qp: a, wr_id: 1, count: 2}
  - post_send: {qp: a, wr_id: 2, signaled: false}    # waits for a receive at b
  - modify_qp: {qp: a, state: err}
  - poll:
      cq: receives
      expect:
        - wc: {wr_id: 1, status: wr_flush_err, vendor_err: 0xf9}
          mlx4: {opcode: 0x1e, is_send: false, syndrome: 0x05}
          mlx5: {opcode: 0xe, syndrome: 0x05}
          reason: flushed
          count: 2
  - poll:
      cq: sends
      expect:
        - wc: {wr_id: 2, status: wr_flush_err, vendor_err: 0xf9}
          mlx4: {opcode: 0x1e, is_send: true, syndrome: 0x05}
          mlx5: {opcode: 0xd, syndrome: 0x05}
  - wait: idle
  - post_recv: {qp: a, wr_id: 3}
  - post_send: {qp: a, wr_id: 4}
  - poll: {cq: receives, expect: [{wc: {wr_id: 3, status: wr_flush_err}}]}
  - poll: {cq: sends, expect: [{wc: {wr_id: 4, status: wr_flush_err}}]}
  - async_event: {host: left, expect: []}
