# The record counts more than the ring holds, while the first WQE still waits for a receive.
adapter: connectx-5
family: mlx5
profile: {queue_checks: true}
qps:
  a: {host: left, type: rc, peer: b, max_send_wr: 4, max_send_sge: 1, max_inline_data: 0}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a}
  - reason: no_receive
  - write_wqe: {qp: a, queue: record, offset: 4, data: {hex: "00001000"}}
  - doorbell: a
  - reason: {qp: a, cause: send_queue_overrun, text: "4096 slots from send WQE 0 on"}
