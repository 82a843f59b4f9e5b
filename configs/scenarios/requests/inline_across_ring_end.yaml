# These WQEs take three 64-byte blocks of an mlx5 ring of sixteen, so some wrap around its end.
# Two in a post are fetched from the ring; one alone may travel with the doorbell.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: rc, peer: b, max_send_wr: 4, max_send_sge: 1, max_inline_data: 150}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 450}
steps:
  - repeat:
      times: 6
      steps:
        - write: {buffer: target, data: {fill: 0}}
        - post_send: {qp: a, opcode: rdma_write, inline: true, length: 150, data: {pattern: 1}, remote: target}
        - post_send:
            qp: a
            requests:
              - {opcode: rdma_write, inline: true, length: 150, data: {pattern: 1, from: 150}, remote: target, remote_offset: 150}
              - {opcode: rdma_write, inline: true, length: 150, data: {pattern: 1, from: 300}, remote: target, remote_offset: 300}
        - poll: {cq: a, expect: [{wc: {status: success}, count: 3}]}
        - check: {buffer: target, data: {pattern: 1}}
