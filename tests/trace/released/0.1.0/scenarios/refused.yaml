# Both families: a send that arrives, then a write that fails, with its reason and its event.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, peer: b}
  b: {host: right}
buffers:
  target: {host: right, size: 64}
steps:
  - post_recv: {qp: b, wr_id: 1, length: 64}
  - post_send: {qp: a, wr_id: 2, data: hello, signaled: false}
  - poll: {cq: b, expect: [{wc: {opcode: recv, byte_len: 5}, mlx4: {owner: 0}, mlx5: {owner: 0}}]}
  - post_send: {qp: a, wr_id: 3, opcode: rdma_write, length: 72, remote: target}
  - poll: {cq: a, expect: [{wc: {wr_id: 3, status: rem_access_err, vendor_err: 0x88}}]}
  - reason: {qp: b, text: past its region}
  - async_event: {host: right, expect: [{type: qp_access_err, qp: b}]}
