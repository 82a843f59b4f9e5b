# Thirty SGEs are gathered into one message and scattered over three. Neither list lines up with
# the packets or with the pages, which lie apart on the bus.
adapter: [connectx-3, connectx-5]
hosts:
  left: {fragmented_memory: true}
  right: {fragmented_memory: true}
vars:
  piece: {buffer: source, length: 333}
qps:
  a: {host: left, type: rc, peer: b, max_send_sge: 30}
  b: {host: right, type: rc}
buffers:
  source: {host: left, size: 333, page_offset: 4000, data: {pattern: 1}}
  inbox: {host: right, size: 16KiB, page_offset: 7}
steps:
  - post_recv:
      qp: b
      sges: [{buffer: inbox, length: 1}, {buffer: inbox, offset: 100, length: 4994}, {buffer: inbox, offset: 8KiB}]
  - post_send:
      qp: a
      sges: [$piece, $piece, $piece, $piece, $piece, $piece, $piece, $piece, $piece, $piece,
             $piece, $piece, $piece, $piece, $piece, $piece, $piece, $piece, $piece, $piece,
             $piece, $piece, $piece, $piece, $piece, $piece, $piece, $piece, $piece, $piece]
  - poll: {cq: b, expect: [{wc: {byte_len: 9990}}]}
  - check: {buffer: inbox, length: 1, data: {pattern: 1}}
  - check: {buffer: inbox, offset: 100, length: 332, data: {pattern: 1, from: 1}}
  - check: {buffer: inbox, offset: 8KiB, length: 333, data: {pattern: 1}}   # the 16th piece
  - check: {buffer: inbox, offset: 12854, length: 333, data: {pattern: 1}}  # the 30th
  - check: {buffer: inbox, offset: 13187, data: {fill: 0}}
