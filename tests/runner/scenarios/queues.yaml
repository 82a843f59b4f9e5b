name: events
adapter: [connectx-3, connectx-5]
cqs:
  b: {host: right, channel: true}
srqs:
  pool: {host: right, limit: 3}
qps:
  a: {host: left, peer: b}
  b: {host: right, srq: pool}
steps:
  - post_recv: {srq: pool, count: 4}
  - arm: {cq: b, solicited: true}
  - post_send: {qp: a}
  - cq_event: {cq: b, expect: false}
  - async_event: {host: right, expect: []}
  - post_send: {qp: a, solicited: true}
  - cq_event: b
  - async_event: {host: right, expect: [{type: srq_limit_reached, srq: pool}]}
  - poll: {cq: b, expect: [{count: 2}]}
  - modify_srq: {srq: pool, limit: 2}
  - modify_cq: {cq: b, moderation: {count: 8, period: 100us}}
  - arm: b
  - timed:
      min: 100us
      max: 110us
      steps:
        - post_send: {qp: a}
        - cq_event: b
  - modify_qp: {qp: b, state: err}
  - async_event: {host: right, expect: [srq_limit_reached, {type: qp_last_wqe_reached, qp: b}]}
---
name: qp_states
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, peer: b, state: reset}
  b: {host: right}
steps:
  - modify_qp: {qp: a, state: rts, errno: EINVAL}
  - modify_qp: {qp: a, state: init}
  - modify_qp: {qp: a, state: rtr}
  - modify_qp: {qp: a, state: rts, timeout: 18}
  - query_qp: {qp: a, state: rts, timeout: 18}
  - mlx4:
      - modify_qp: {qp: a, state: sqd, en_sqd_async_notify: true}
      - async_event: {host: left, expect: [{type: sq_drained, qp: a}]}
  - post_recv: {qp: a, wr_id: 9}
  - modify_qp: {qp: a, state: err}
  - poll: {cq: a, expect: [{wc: {wr_id: 9, status: wr_flush_err}, reason: flushed}]}
---
# The CQE that is checked must be the one behind the completion, whatever the provider moved.
name: entries_pending
adapter: [connectx-3, connectx-5]
cqs:
  both: {host: left, cqe: 7, single_threaded: true}
qps:
  a: {host: left, peer: x, cq: both}
  b: {host: left, peer: y, cq: both}
  x: {host: right}
  y: {host: right}
steps:
  - repeat:
      times: 3
      steps:
        - post_send: {qp: a, opcode: rdma_write}
        - wait: idle
        - post_send: {qp: b, opcode: rdma_write}
        - wait: 20us
  - check_ring: {cq: both, index: 3, mlx4: {qpn: b, wqe_index: 1}, mlx5: {qpn: b, wqe_counter: 1}}
  - mlx5:
      - check_ring: {cq: both, index: 6, offset: 63, data: {hex: f0}}
  - resize_cq: {cq: both, cqe: 31}
  - poll: {cq: both, keep_batch: true, expect: [{wc: {qp: a}}]}
  - destroy: {qp: a}
  - poll:
      cq: both
      expect:
        - {mlx4: {qpn: b, wqe_index: 0}, mlx5: {qpn: b, wqe_counter: 0}}
        - {mlx4: {qpn: b, wqe_index: 1}, mlx5: {qpn: b, wqe_counter: 1}}
  - connect: [b, y]
  - post_send: {qp: b, opcode: rdma_write}
  - poll: {cq: both, expect: [{mlx4: {wqe_index: 0}, mlx5: {wqe_counter: 0}}]}
  - destroy: {cq: both, errno: EBUSY}
---
name: timestamps
adapter: [connectx-3, connectx-5]
cqs:
  b: {host: right, timestamps: true}
qps:
  a: {host: left, peer: b, signature: true}
  b: {host: right}
steps:
  - wait: 1ms
  - post_recv: {qp: b, length: 100}
  - post_send: {qp: a, opcode: send_with_imm, imm_data: 0x1234, length: 100}
  - poll: {cq: b, expect: [{wc: {imm_data: 0x1234, byte_len: 100, timestamp: {min: 100000}}}]}
---
name: scatter_to_cqe
adapter: [connectx-3, connectx-5]
family: mlx5
cqs:
  a: {host: left, cqe_size: 128}
qps:
  a: {host: left, peer: b}
  b: {host: right, scatter_to_cqe: false}
buffers:
  in: {host: left, size: 64}
steps:
  - post_recv: {qp: a, buffer: in}
  - post_recv: {qp: b, length: 64}
  - post_send: {qp: b, length: 64, data: {pattern: 1}, signaled: false}
  - poll: {cq: a, expect: [{mlx5: {format: 2}}]}
  - check: {buffer: in, data: {pattern: 1}}
  - check_ring: {cq: a, data: {pattern: 1}, length: 64}
  - post_send: {qp: a, length: 8, signaled: false}
  - poll: {cq: b, expect: [{mlx5: {format: 0}}]}
---
name: short_cqes
adapter: connectx-3
profile: {cqe_size: 32}
cqs:
  a: {host: left, cqe: 1, cqe_size: 32}
qps:
  a: {host: left, peer: b}
  b: {host: right}
steps:
  - post_send: {qp: a, opcode: rdma_write, count: 2}
  - wait: idle
  - check_ring: {cq: a, index: 1, mlx4: {wqe_index: 1, owner: 0}}
---
name: written_cqe
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, peer: b}
  b: {host: right}
buffers:
  source: {host: right, size: 8}
steps:
  - post_send: {qp: a, opcode: rdma_read, length: 8, remote: source}
  - wait: idle
  # The last byte of `byte_cnt`. An mlx4 CQE lies in the second half of its 64 bytes.
  - mlx4:
      - write_cqe: {cq: a, offset: 55, data: {hex: 2a}}
  - mlx5:
      - write_cqe: {cq: a, offset: 47, data: {hex: 2a}}
  - poll: {cq: a, expect: [{wc: {byte_len: 42}}]}
