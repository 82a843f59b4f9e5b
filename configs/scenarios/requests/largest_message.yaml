# A SEND of the full 1 GiB, in 262,144 packets. Sixteen SGEs name the same 64 MiB at each end, to
# keep the run small. errors/bad_wqe/message_too_long posts one byte more.
adapter: connectx-5
vars:
  out: {buffer: source}
  in: {buffer: inbox}
qps:
  a: {host: left, type: rc, peer: b, mtu: 4096, max_send_sge: 16}
  b: {host: right, type: rc, max_recv_sge: 16}
buffers:
  source: {host: left, size: 64MiB}
  inbox: {host: right, size: 64MiB}
steps:
  - write: {buffer: source, offset: 67108860, data: last}
  - post_recv:
      qp: b
      sges: [$in, $in, $in, $in, $in, $in, $in, $in, $in, $in, $in, $in, $in, $in, $in, $in]
  - post_send:
      qp: a
      sges: [$out, $out, $out, $out, $out, $out, $out, $out, $out, $out, $out, $out, $out, $out, $out, $out]
  - poll: {cq: b, expect: [{wc: {opcode: recv, byte_len: 1GiB}}]}
  - check: {buffer: inbox, offset: 67108860, data: last}
  - poll: {cq: a, expect: [{wc: {opcode: send}}]}
  - query_qp: {qp: b, rq_psn: 262144}
