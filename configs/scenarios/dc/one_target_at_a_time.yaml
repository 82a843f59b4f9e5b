# A DCI turns to another target only when the first has acknowledged everything.
adapter: connectx-5
family: mlx5
srqs:
  near_pool: {host: near}
  far_pool: {host: far}
qps:
  a: {host: left, type: dci}
  first: {host: near, type: dct, srq: near_pool, dc_key: 1}
  second: {host: far, type: dct, srq: far_pool, dc_key: 2}
faults:
  - delay: {host: near, nth: 1, by: 100us}
steps:
  - post_recv: {srq: near_pool, length: 64, count: 2}
  - post_recv: {srq: far_pool, length: 64}
  - post_send: {qp: a, requests: [{to: first, length: 1}, {to: second, length: 2}, {to: first, length: 3}]}
  - poll: {cq: first, expect: [{wc: {byte_len: 1}}], within: 10us}
  - poll: {cq: second, expect: [], within: 80us}
  - poll: {cq: second, expect: [{wc: {byte_len: 2}}]}
  - poll: {cq: first, expect: [{wc: {byte_len: 3}}]}
  - poll: {cq: a, expect: [{wc: {status: success}, count: 3}]}
