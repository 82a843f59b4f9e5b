# The responder has the larger MTU, and answers a READ of two packets with one of the wrong kind.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, mtu: 1024}
  b: {host: right, type: rc, mtu: 2048}
buffers:
  source: {host: right, size: 2KiB}
steps:
  - post_send: {qp: a, wr_id: 1, opcode: rdma_read, length: 2KiB, remote: source}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 1, status: bad_resp_err}
          mlx4: {syndrome: 0x10}
          mlx5: {syndrome: 0x10}
          reason: bad_response
  - query_qp: {qp: a, state: err}
