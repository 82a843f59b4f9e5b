# After a fatal error, the kernel's drivers let the verbs that take things down succeed, though
# the adapter answers no command.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: ud}
groups:
  g: {members: a}
steps:
  - inject: {fatal: left}
  - async_event: {host: left, expect: [device_fatal]}
  - detach_mcast: {qp: a, group: g}
  - modify_qp: {qp: a, state: reset}
  - destroy: {qp: a}
  - destroy: {cq: a}
