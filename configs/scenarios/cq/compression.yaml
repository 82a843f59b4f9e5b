# Receive CQEs that back up behind one that is still crossing PCIe become a session: a title, and
# arrays of eight mini CQEs. A session of n completions takes n entries. libmlx5 cannot poll it.
name: cqe_compression
family: mlx5
link: ethernet
# A slow bus, so that the whole burst backs up.
profile: {pcie: {write_latency_ns: 20000}}
vars:
  header: {hex: 020000000002 020000000001 88b5 1234}
cqs:
  b: {host: right, cqe: 15, compression: csum_stridx, channel: true}
qps:
  a: {host: left, type: raw_packet}
  b: {host: right, type: raw_packet}
flows:
  to_b: {qp: b, type: all_default}
steps:
  - post_recv: {qp: b, length: 256, count: 32}
  # Frames that come one by one are not compressed.
  - repeat:
      times: 9
      steps:
        - post_send: {qp: a, data: $header}
        - poll: {cq: b, expect: [{mlx5: {format: 0, byte_cnt: 60}}]}
  - post_send:
      qp: a
      requests:
        - {data: $header, length: 0x40}
        - {data: $header, length: 0x41, count: 7}
        - {data: $header, length: 0x42}
        - {data: $header, length: 0x43, count: 2}
  - poll: {cq: b, expect: [{mlx5: {format: 0, byte_cnt: 0x40, wqe_counter: 9}}]}
  - arm: b
  - cq_event: b
  # The title has the fields that all ten share, and their number in place of a byte count.
  - check_ring: {cq: b, index: 10, mlx5: {format: 3, opcode: 2, byte_cnt: 10, wqe_counter: 10, owner: 0}}
  # The first array follows it. A mini CQE is a checksum, a WQE index and a byte count.
  - check_ring:
      cq: b
      index: 11
      data:
        hex: >
          1234 000a 00000041  1234 000b 00000041  1234 000c 00000041  1234 000d 00000041
          1234 000e 00000041  1234 000f 00000041  1234 0010 00000041  1234 0011 00000042
  # The second is eight entries after the title, here past the end of the ring.
  - check_ring: {cq: b, index: 18, length: 64, data: {hex: 1234 0012 00000043  1234 0013 00000043}}
  # The other entries of the session are not written: they are as libmlx5 or the last lap left them.
  - check_ring: {cq: b, index: 12, mlx5: {opcode: 15}}
  - check_ring: {cq: b, index: 19, mlx5: {owner: 0, wqe_counter: 3}}
  - post_send: {qp: a, data: $header}
  - wait: idle
  - check_ring: {cq: b, index: 20, mlx5: {format: 0, owner: 1, wqe_counter: 20}}
---
# A session ends after 64 completions, and at one that its title would not describe.
name: cqe_compression_sessions
family: mlx5
profile: {pcie: {write_latency_ns: 100000}}
cqs:
  b: {host: right, cqe_size: 128, compression: hash}
qps:
  a: {host: left, peer: b}
  b: {host: right}
steps:
  - post_recv: {qp: b, length: 256, count: 71}
  - post_send:
      qp: a
      requests:
        - {length: 100, count: 67}
        - {length: 100, opcode: send_with_imm, imm_data: 7}
        - {length: 200, count: 2}
        - {length: 300}
  - wait: idle
  - check_ring: {cq: b, index: 0, mlx5: {format: 0}}
  - check_ring: {cq: b, index: 1, mlx5: {format: 3, byte_cnt: 64, wqe_counter: 1, qpn: b}}
  - check_ring: {cq: b, index: 65, mlx5: {format: 3, byte_cnt: 2, wqe_counter: 65}}
  - check_ring: {cq: b, index: 67, mlx5: {format: 0, opcode: 3, imm_inval_pkey: 7}}
  - check_ring: {cq: b, index: 68, mlx5: {format: 3, byte_cnt: 2, wqe_counter: 68}}
  # An array lies where a CQE would: in the second half of an entry of 128 bytes.
  - check_ring: {cq: b, index: 69, offset: 64, length: 64, data: {hex: 00000000 000000c8  00000000 000000c8}}
  - check_ring: {cq: b, index: 70, mlx5: {format: 0, opcode: 14, syndrome: 0x01}}
---
# Compression saves writes, and no entries: the ring overruns as early as without it.
name: cqe_compression_overrun
family: mlx5
profile: {pcie: {write_latency_ns: 20000}}
cqs:
  b: {host: right, cqe: 7, compression: csum}
qps:
  a: {host: left, peer: b}
  b: {host: right}
steps:
  - post_recv: {qp: b, length: 256, count: 9}
  - post_send: {qp: a, length: 100, count: 9}
  - reason: cq_overrun
  - wait: idle
  - check_ring: {cq: b, index: 0, mlx5: {format: 0, owner: 0, wqe_counter: 0}}
  - check_ring: {cq: b, index: 1, mlx5: {format: 3, byte_cnt: 7}}
