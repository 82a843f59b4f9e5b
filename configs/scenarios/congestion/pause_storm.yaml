# A host pauses priority 0 for longer than the fabric should stand. Its switch fills, and pauses
# the spine, which pauses the sender's leaf.
adapter: [connectx-3, connectx-5]
link: ethernet
needs_line_rate: true
fabric: leaf_spine
profile:
  link: {priorities: true, ethernet_gbps: 10, routing: destination, switch_buffer_bytes: 4KiB, stall_warning_us: 1000}
hosts: {sink: {}, idle: {}, source: {}}
qps:
  raw: {host: sink, type: raw_packet}
  a: {host: source, peer: b}
  b: {host: sink}
buffers:
  target: {host: sink, size: 48KiB}
steps:
  # 65,535 times 512 bits are 3.4 ms.
  - post_send: {qp: raw, data: {hex: 0180c2000001 020000000001 8808 0101 0001 ffff}}
  - poll: {cq: raw, expect: [{count: 1}]}
  - timed:
      min: 3.3ms
      max: 3.6ms
      steps:
        - post_send: {qp: a, opcode: rdma_write, length: 48KiB, remote: target}
        - reason:
            cause: pause_storm
            text: sink takes no packets of priority 0, which has stopped leaf0:1, spine0:1 and leaf1:2
        - poll: {cq: a, expect: [{wc: {status: success}}]}
