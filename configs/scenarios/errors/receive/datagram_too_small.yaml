# A datagram's receive needs 40 bytes more than the payload, GRH or not. The sender never knows.
adapter: [connectx-3, connectx-5]
qps:
  a: {host: left, type: ud}
  b: {host: right, type: ud}
steps:
  - post_recv: {qp: b, wr_id: 1, length: 139}
  - post_send: {qp: a, to: b, length: 100}
  - poll: {cq: b, expect: [{wc: {wr_id: 1, status: loc_len_err}, reason: receive_too_small}]}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
