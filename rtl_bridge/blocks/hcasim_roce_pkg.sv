// The headers of a RoCE frame: v1, and v2 over IPv4 and IPv6, each with or without a VLAN tag.
package hcasim_roce_pkg;

  // The start of a frame, with its first byte on top. 96 bytes reach to the end of any RETH.
  typedef logic [95:0][7:0] octets_t;

  typedef enum logic [15:0] {
    EtherIpv4   = 16'h0800,
    EtherVlan   = 16'h8100,
    EtherIpv6   = 16'h86dd,
    EtherRoceV1 = 16'h8915
  } ethertype_e;

  typedef struct packed {
    logic [7:0]  version_and_size;
    logic [7:0]  tos;
    logic [15:0] length;
    logic [15:0] id;
    logic [1:0]  flags;
    logic [13:0] fragment;
    logic [7:0]  ttl;
    logic [7:0]  protocol;
    logic [15:0] checksum;
    logic [31:0] source;
    logic [31:0] destination;
  } ipv4_t;

  // Also the GRH of RoCE v1.
  typedef struct packed {
    logic [31:0]  flow;
    logic [15:0]  length;
    logic [7:0]   next_header;
    logic [7:0]   hop_limit;
    logic [127:0] source;
    logic [127:0] destination;
  } ipv6_t;

  typedef struct packed {
    logic [15:0] source;
    logic [15:0] destination;
    logic [15:0] length;
    logic [15:0] checksum;
  } udp_t;

  typedef struct packed {
    logic [7:0]  opcode;
    logic [1:0]  flags;
    logic [1:0]  pad;
    logic [3:0]  version;
    logic [15:0] pkey;
    logic [7:0]  congestion;
    logic [23:0] qpn;
    logic        ack_request;
    logic [6:0]  reserved;
    logic [23:0] psn;
  } bth_t;

  typedef struct packed {
    logic [47:0]  destination;
    logic [47:0]  source;
    logic         has_vlan;
    logic [15:0]  vlan_tag;
    logic [15:0]  ethertype;
    ipv4_t        ipv4;
    ipv6_t        ipv6;
    udp_t         udp;
    bth_t         bth;
    logic [127:0] extension;  // The 16 bytes after the BTH.
  } headers_t;

  function automatic headers_t parse(octets_t octets);
    headers_t h;
    h.destination = octets[95-:6];
    h.source      = octets[89-:6];
    h.has_vlan    = octets[83-:2] == EtherVlan;
    h.vlan_tag    = octets[81-:2];
    if (h.has_vlan) octets <<= 32;
    h.ethertype = octets[83-:2];
    h.ipv4      = octets[81-:20];
    h.ipv6      = octets[81-:40];
    case (h.ethertype)
      EtherIpv4: {h.udp, h.bth, h.extension} = octets[61-:36];
      EtherIpv6: {h.udp, h.bth, h.extension} = octets[41-:36];
      default:   {h.udp, h.bth, h.extension} = {64'h0, octets[41-:28]};
    endcase
    return h;
  endfunction

  function automatic octets_t assemble(headers_t h);
    logic [77:0][7:0] inner;
    case (h.ethertype)
      EtherIpv4: inner = {h.ethertype, h.ipv4, h.udp, h.bth, h.extension, 160'h0};
      EtherIpv6: inner = {h.ethertype, h.ipv6, h.udp, h.bth, h.extension};
      default:   inner = {h.ethertype, h.ipv6, h.bth, h.extension, 64'h0};
    endcase
    return h.has_vlan ? {h.destination, h.source, EtherVlan, h.vlan_tag, inner, 16'h0}
                      : {h.destination, h.source, inner, 48'h0};
  endfunction

  // 0 for a header that holds its checksum.
  function automatic logic [15:0] ipv4_checksum(logic [9:0][15:0] words);
    logic [16:0] sum = '0;
    for (int i = 0; i < 10; i++) sum = 17'(sum[15:0]) + 17'(sum[16]) + 17'(words[i]);
    return ~(sum[15:0] + 16'(sum[16]));
  endfunction

  // Each of these looks at a few of the fields.
  // verilator lint_off UNUSEDSIGNAL
  function automatic logic is_roce(headers_t h);
    logic to_roce_port = h.udp.destination == 16'd4791;
    case (h.ethertype)
      EtherIpv4: return h.ipv4.version_and_size == 8'h45 && h.ipv4.fragment == '0 &&
                        h.ipv4.protocol == 8'd17 && to_roce_port;
      EtherIpv6: return h.ipv6.next_header == 8'd17 && to_roce_port;
      default:   return h.ethertype == EtherRoceV1;
    endcase
  endfunction

  function automatic logic [15:0] network_offset(headers_t h);
    return h.has_vlan ? 16'd18 : 16'd14;
  endfunction

  // The next two count from the start of the network header.
  function automatic logic [15:0] bth_offset(headers_t h);
    return h.ethertype == EtherIpv4 ? 16'd28 : h.ethertype == EtherIpv6 ? 16'd48 : 16'd40;
  endfunction

  function automatic logic [15:0] network_length(headers_t h);
    return h.ethertype == EtherIpv4 ? h.ipv4.length : h.ipv6.length + 16'd40;
  endfunction
  // verilator lint_on UNUSEDSIGNAL

endpackage
