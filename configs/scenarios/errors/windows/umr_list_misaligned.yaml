# A UMR WQE whose translation list is not a multiple of 64 bytes.
adapter: connectx-5
family: mlx5
qps:
  a: {host: left, type: rc, peer: b}
  b: {host: right, type: rc}
buffers:
  region: {host: left, size: 64}
windows:
  grant: {host: left, type: 2}
steps:
  - post_send: {qp: a, opcode: bind_mw, window: grant, buffer: region, patch: {offset: 20, data: {hex: "0003"}}}
  - poll:
      cq: a
      expect:
        - wc: {status: loc_qp_op_err}
          mlx5: {opcode: 0xd, wqe_opcode: 0x25, syndrome: 0x02, vendor_err: 0x68, hw_err_synd: 0x86}
          reason: key_list_misaligned
