# The second request of a list is refused. libmlx4 once sent that one by BlueFlame in place of
# the first (rdma-core commit c77ead01a).
# libmlx5 44 has a bug of this kind: it rings the doorbell with the refused WQE's blank header,
# so the first request waits for the next post.
adapter: connectx-3
family: mlx4
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 2KiB}
steps:
  - post_send:
      qp: a
      requests:
        - {wr_id: 1, opcode: rdma_write, inline: true, data: good, remote: target}
        - {wr_id: 2, opcode: rdma_write, inline: true, length: 2KiB, data: {fill: 1}, remote: target}
      errno: ENOMEM
      bad_wr: 1
  - poll: {cq: a, expect: [{wc: {wr_id: 1, status: success}}]}
  - poll: {cq: a, expect: []}
  - check: {buffer: target, data: good, length: 2KiB}
