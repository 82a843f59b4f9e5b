# The adapter reads a WQE again to retry it. Here software has reused the slot too early.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
faults:
  - drop: {host: left, nth: 1}
steps:
  - post_send: {qp: a, wr_id: 1, length: 100}
  - reason: injected_drop
  - write_wqe: {qp: a, offset: 16, data: {hex: "00000010"}}    # the SGE's length
  - poll: {cq: a, expect: [{wc: {wr_id: 1, status: loc_qp_op_err}, reason: wqe_changed}]}
