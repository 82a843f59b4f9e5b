# Verbs has no masked atomics, so plain ones are patched. Both families lay them out alike.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  old: {host: left, size: 8}
  word: {host: right, data: {u64: 0x000000ff000000ff}}
steps:
  # The low byte is a field of its own, so its carry is lost; that of the fifth byte is not.
  - post_send:
      qp: a
      opcode: atomic_fetch_and_add
      compare_add: 0x0000000100000001
      buffer: old
      remote: word
      patch: [{offset: 3, data: {hex: "15"}}, {offset: 40, data: {hex: "00000000 00000080"}}]
  - poll: {cq: a, expect: [{mlx4: {opcode: 0x15, byte_cnt: 8}, mlx5: {wqe_opcode: 0x15, byte_cnt: 8}}]}
  - check: {buffer: old, data: {u64: 0x000000ff000000ff}}
  - check: {buffer: word, data: {u64: 0x0000010000000000}}
  # The masks take the place of the first SGE. Only the high half is compared, and the low swapped.
  - repeat:
      times: 2
      steps:
        - post_send:
            qp: a
            opcode: atomic_cmp_and_swp
            compare_add: 0x0000010012345678
            swap: 0xaaaaaaaabbbbbbbb
            sges: [{length: 8}, {buffer: old}]
            remote: word
            patch:
              - {offset: 3, data: {hex: "14"}}
              - {offset: 48, data: {hex: "00000000 ffffffff ffffffff 00000000"}}
        - poll: {cq: a, expect: [{mlx4: {opcode: 0x14}, mlx5: {wqe_opcode: 0x14}}]}
        - check: {buffer: word, data: {u64: 0x00000100bbbbbbbb}}
  - check: {buffer: old, data: {u64: 0x00000100bbbbbbbb}}
