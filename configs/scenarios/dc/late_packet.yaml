# An atomic is held up, and sent again. When the first copy comes, the DCI has been to another
# target and back; the copy belongs to a closed connection, and adds nothing.
adapter: connectx-5
family: mlx5
srqs:
  pool: {host: right}
qps:
  a: {host: left, type: dci}
  t: {host: right, type: dct, srq: pool}
  other: {host: right, type: dct, srq: pool}
buffers:
  counter: {host: right, data: {u64: 0}}
faults:
  - delay: {packet: fetch_add, nth: 1, by: 2s}
steps:
  - post_send:
      qp: a
      requests:
        - {to: t, opcode: atomic_fetch_and_add, compare_add: 1, remote: counter}
        - {to: other, opcode: rdma_write}
        - {to: t, opcode: atomic_fetch_and_add, compare_add: 10, remote: counter}
  - poll: {cq: a, expect: [{wc: {status: success}, count: 3}]}
  - reason: {qp: t, cause: dc_connection_closed}
  - check: {buffer: counter, data: {u64: 11}}
