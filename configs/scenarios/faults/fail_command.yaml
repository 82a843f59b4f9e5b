# A firmware command fails, and the verb that needed it returns the driver's errno for that status.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: ud}
buffers:
  region: {host: left, size: 64, later: true}
steps:
  - inject: {fail_command: {host: left, status: limit_exceeded}}
  - create: {buffer: region, errno: ENOMEM}
  - create: {buffer: region}
  - inject: {fail_command: {host: left, status: internal_error}}
  - modify_qp: {qp: a, state: err, errno: EIO}
  - query_qp: {qp: a, state: rts}
