# Latencies decide the order in which these two QPs complete into their one CQ.
adapter: [connectx-3, connectx-5]
cqs:
  both: {host: left, cqe: 7, timestamps: true}
qps:
  reader: {host: left, peer: r, cq: both}
  writer: {host: left, peer: w, cq: both}
  r: {host: right}
  w: {host: right}
buffers:
  target: {host: right, size: 4096}
steps:
  - post_send: {qp: reader, wr_id: 1, opcode: rdma_read, length: 100, remote: target}
  - wait: 1us
  - post_send: {qp: writer, wr_id: 2, opcode: rdma_write, data: x, inline: true, remote: target, remote_offset: 200}
  - poll: {cq: both, expect: [{count: 2}]}
