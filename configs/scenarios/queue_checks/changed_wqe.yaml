# The immediate data changes while the request waits. Hardware sends one value or the other.
adapter: [connectx-3, connectx-5]
profile: {queue_checks: true}
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
steps:
  - post_send: {qp: a, opcode: send_with_imm, imm_data: 1, length: 100}
  - reason: no_receive
  - write_wqe: {qp: a, offset: 15, data: {hex: "02"}}
  - post_recv: {qp: b, length: 100}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - reason: {qp: a, cause: wqe_changed_after_doorbell, text: byte 15 was 0x01 and is 0x02}
