# A refused request fails its DCI. The DCT goes on, for other initiators and for that one's next life.
adapter: connectx-5
family: mlx5
srqs:
  pool: {host: right}
qps:
  a: {host: left, type: dci}
  b: {host: left, type: dci}
  t: {host: right, type: dct, srq: pool}
buffers:
  target: {host: right, size: 64}
steps:
  - post_send: {qp: b, to: t, opcode: rdma_write, length: 64, remote: target}
  - post_send: {qp: a, to: t, opcode: rdma_write, length: 65, remote: target}
  - poll: {cq: a, expect: [{wc: {status: rem_access_err}}]}
  - reason: {qp: t, cause: remote_out_of_bounds}
  - async_event: {host: right, expect: []}
  - post_send: {qp: b, to: t, opcode: rdma_write, length: 64, remote: target}
  - poll: {cq: b, expect: [{wc: {status: success}, count: 2}]}
  - connect: [a]
  - post_send: {qp: a, to: t, opcode: rdma_write, length: 64, data: {fill: 9}, remote: target}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - check: {buffer: target, data: {fill: 9}}
