# The WQEs are those of UCX. Memory is in the host's byte order, but a reply of 4 bytes is big-endian.
adapter: connectx-5
family: mlx5
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  old: {host: left, size: 8}
  words: {host: right, data: {hex: "11111111 fe ff ff ff 22222222"}}
steps:
  - post_send:
      qp: a
      opcode: atomic_fetch_and_add
      buffer: old
      remote: words
      remote_offset: 4
      patch:
        - {offset: 0, data: {hex: "08 0000 15"}}
        - {offset: 32, data: {hex: "00000005 00000000 00000000 00000000 00000004"}}
  - poll: {cq: a, expect: [{mlx5: {wqe_opcode: 0x15, byte_cnt: 4}}]}
  - check: {buffer: old, data: {hex: "fffffffe 00000000"}}
  - check: {buffer: words, data: {hex: "11111111 03 00 00 00 22222222"}}
  # Swap, compare, and their masks. The comparison fails in the one bit that counts.
  - post_send:
      qp: a
      opcode: atomic_cmp_and_swp
      buffer: old
      remote: words
      remote_offset: 4
      patch:
        - {offset: 0, data: {hex: "08 0001 14"}}
        - {offset: 32, data: {hex: "ffffffff 00000002 ffffffff 00000001 00000004"}}
  - poll: {cq: a, expect: [{mlx5: {wqe_opcode: 0x14}}]}
  - check: {buffer: old, data: {hex: "00000003 00000000"}}
  - check: {buffer: words, data: {hex: "11111111 03 00 00 00 22222222"}}
  # 16 bytes.
  - post_send: {qp: a, opcode: atomic_fetch_and_add, remote: words, patch: {data: {hex: "0a 0002 15"}}}
  - poll: {cq: a, expect: [{wc: {status: loc_qp_op_err}, reason: unknown_atomic_size}]}
