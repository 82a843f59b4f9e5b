# A NIC in the peer slot loses, or gets twice, one packet in either direction. The data arrives.
adapter: connectx-5
link: ethernet
sweep:
  faults:
    - [drop: {host: left, nth: 2}]
    - [corrupt: {host: right, direction: in, nth: 4}]
    - [duplicate: {host: left, nth: 4}]
    - [drop: {host: right, nth: 1}]
    - [corrupt: {host: right, nth: 3}]
qps:
  a: {host: left, peer: b, mtu: 1024}
  b: {host: right}
buffers:
  target: {host: right, size: 4KiB}
  copy: {host: left, size: 4KiB}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 4KiB, data: {pattern: 1}, remote: target}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - post_send: {qp: a, opcode: rdma_read, buffer: copy, remote: target}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - check: {buffer: copy, data: {pattern: 1}}
