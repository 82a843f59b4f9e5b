# With no switch between them, the adapter that is paused for too long reports it.
adapter: [connectx-3, connectx-5]
link: ethernet
fabric: direct
profile:
  link: {priorities: true, stall_warning_us: 100}
qps:
  idle: {host: left, type: raw_packet}
  raw: {host: right, type: raw_packet}
steps:
  - post_send: {qp: raw, data: {hex: 0180c2000001 020000000002 8808 0101 0008 000000000000 ffff}}
  - reason: {cause: pause_storm, text: "right takes no packets of priority 3, which has stopped left"}
