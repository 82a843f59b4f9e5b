# Each member of a group gets a copy, on the sender's own host too, until it leaves.
adapter: [connectx-3, connectx-5]
sweep:
  link: [infiniband, ethernet]
qps:
  sender: {host: one, type: ud}
  near: {host: one, type: ud}
  far: {host: two, type: ud}
  leaver: {host: two, type: ud}
groups:
  all: {members: [near, far, leaver]}
steps:
  - post_recv: {qp: near, length: 64, count: 3}
  - post_recv: {qp: far, length: 64, count: 3}
  - post_recv: {qp: leaver, length: 64, count: 3}
  - post_send: {qp: sender, to: all, data: hello}
  - poll: {cq: leaver, expect: [{wc: {byte_len: 45, src_qp: sender, wc_flags: grh}}]}
  - detach_mcast: {qp: leaver, group: all}
  - post_send: {qp: sender, to: all, data: bye}
  - poll: {cq: near, expect: [{wc: {byte_len: 45}}, {wc: {byte_len: 43}}]}
  - poll: {cq: far, expect: [{wc: {byte_len: 45}}, {wc: {byte_len: 43}}]}
  - poll: {cq: leaver, expect: []}
  - poll: {cq: near, expect: []}
  - poll: {cq: sender, expect: [{wc: {opcode: send}, count: 2}]}
