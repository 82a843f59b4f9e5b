# Any request can be failed with any status. Nothing else gives "remote aborted", which belongs
# to the reliable datagram transport.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
faults:
  - fail_request: {qp: a, nth: 2, status: rem_abort_err}
steps:
  - post_send: {qp: a, opcode: rdma_write, count: 3}
  - poll:
      cq: a
      expect:
        - wc: {status: success}
        - {wc: {status: rem_abort_err}, mlx4: {syndrome: 0x22}, mlx5: {syndrome: 0x22}, reason: injected}
        - wc: {status: wr_flush_err}
  - query_qp: {qp: a, state: err}
