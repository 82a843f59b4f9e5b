# The fourth WRITE with immediate of a connection is refused, and both ends get a completion:
# https://github.com/facebookarchive/caffe2/issues/616
adapter: connectx-5
family: mlx5
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 64}
steps:
  - post_recv: {qp: b, count: 4}
  - post_send: {qp: a, opcode: rdma_write_with_imm, length: 64, remote: target, count: 3}
  - post_send: {qp: a, opcode: rdma_write_with_imm, length: 64, remote: target, rkey: 0x12345678}
  - poll:
      cq: a
      expect:
        - {wc: {status: success}, count: 3}
        - {wc: {status: rem_access_err, vendor_err: 0x88}, mlx5: {wqe_opcode: 0x09, wqe_counter: 3}}
  - poll:
      cq: b
      expect:
        - {wc: {status: success}, count: 3}
        - {wc: {status: loc_access_err, vendor_err: 0xc2}, mlx5: {hw_err_synd: 0x92, wqe_counter: 3}}
