# Two initiators reach one DCT at once. The long message takes the first receive and ends last, so
# the provider links the free WQEs in another order, which the adapter must follow.
adapter: connectx-5
family: mlx5
srqs:
  pool: {host: right, max_wr: 3}
qps:
  a: {host: left, type: dci}
  b: {host: middle, type: dci}
  t: {host: right, type: dct, srq: pool}
buffers:
  long: {host: right, size: 1MiB}
steps:
  - post_recv: {srq: pool, requests: [{wr_id: 1, buffer: long}, {wr_id: 2, length: 64}]}
  - post_send: {qp: a, to: t, length: 1MiB, data: {pattern: 3}}
  - wait: 10us
  - post_send: {qp: b, to: t, length: 64}
  - poll:
      cq: t
      expect:
        - {wc: {wr_id: 2, src_qp: b}, mlx5: {wqe_counter: 1}}
        - {wc: {wr_id: 1, src_qp: a}, mlx5: {wqe_counter: 0}}
  - check: {buffer: long, data: {pattern: 3}}
  - post_recv: {srq: pool, requests: [{wr_id: 3, length: 8}, {wr_id: 4, length: 8}, {wr_id: 5, length: 8}]}
  - post_send: {qp: b, to: t, length: 8, count: 3}
  - poll:
      cq: t
      expect:
        - {wc: {wr_id: 3}, mlx5: {wqe_counter: 2}}
        - {wc: {wr_id: 4}, mlx5: {wqe_counter: 3}}
        - {wc: {wr_id: 5}, mlx5: {wqe_counter: 1}}
