# A UMR WQE that changes a list from an offset on, which the model cannot do.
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
  - post_send: {qp: a, opcode: bind_mw, window: grant, buffer: region, patch: {offset: 22, data: {hex: "0004"}}}
  - poll:
      cq: a
      expect:
        - wc: {status: loc_qp_op_err}
          reason: malformed_key_list
