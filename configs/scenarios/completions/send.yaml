# A SEND of three packets completes at both ends. The sender's CQE repeats the WQE's opcode.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  inbox: {host: right, size: 4KiB, data: {fill: 0xee}}
steps:
  - post_recv: {qp: b, wr_id: 1, buffer: inbox}
  - post_send: {qp: a, wr_id: 2, opcode: send, length: 2500, data: {pattern: 1}}
  - poll:
      cq: b
      expect:
        - wc: {wr_id: 1, status: success, opcode: recv, byte_len: 2500, qp: b, wc_flags: []}
          mlx4: {opcode: 0x01, is_send: false, wqe_index: 0}
          mlx5: {opcode: 2, wqe_counter: 0}
  - check: {buffer: inbox, length: 2500, data: {pattern: 1}}
  - check: {buffer: inbox, offset: 2500, data: {fill: 0xee}}
  - poll:
      cq: a
      expect:
        - wc: {wr_id: 2, status: success, opcode: send, qp: a}
          mlx4: {opcode: 0x0a, is_send: true}
          mlx5: {opcode: 0, wqe_opcode: 0x0a, byte_cnt: 0}
