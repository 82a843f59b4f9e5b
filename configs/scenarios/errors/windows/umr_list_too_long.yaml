# A UMR WQE whose translation list is longer than its key has room for. The count of 16-byte
# entries is at offset 20.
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
  - post_send: {qp: a, opcode: bind_mw, window: grant, buffer: region, patch: {offset: 20, data: {hex: "0008"}}}
  - poll:
      cq: a
      expect:
        - wc: {status: mw_bind_err}
          mlx5: {opcode: 0xd, wqe_opcode: 0x25, syndrome: 0x06, vendor_err: 0x78, hw_err_synd: 0x0f}
          reason: key_list_too_long
