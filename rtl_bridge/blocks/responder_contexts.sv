// What the responder's driver has told it: its MAC address, its connections and its regions. It
// looks up the connection and the region of a request. roce_responder.yaml shows the registers.
module responder_contexts
  import hcasim_pkg::*;
  import hcasim_roce_pkg::*;
#(
  parameter int unsigned Connections = 16,
  parameter int unsigned Regions     = 16
) (
  input  logic                           clk_i,
  input  logic                           rst_ni,

  input  logic                           may_change_i,
  input  logic                           cfg_awvalid_i,
  output logic                           cfg_awready_o,
  input  logic [31:0]                    cfg_awaddr_i,
  input  logic                           cfg_wvalid_i,
  output logic                           cfg_wready_o,
  input  logic [31:0]                    cfg_wdata_i,
  output logic                           cfg_bvalid_o,
  input  logic                           cfg_bready_i,
  output logic [1:0]                     cfg_bresp_o,

  input  headers_t                       request_i,
  input  logic                           is_read_i,
  input  logic [31:0]                    key_i,
  input  logic [63:0]                    address_i,
  input  logic [31:0]                    length_i,

  output logic                           known_o,    // It came along an open connection's path.
  output logic [$clog2(Connections)-1:0] slot_o,
  output logic [23:0]                    remote_qpn_o,
  output logic [3:0]                     log_mtu_o,
  output logic                           enabled_o,  // The connection allows the operation.
  output logic                           covered_o,  // So does a region, for the whole range.
  input  logic                           close_i,

  output logic                           connect_o,
  output logic [$clog2(Connections)-1:0] new_slot_o,
  output logic [23:0]                    new_psn_o
);

  typedef struct packed {
    logic [15:0]  ethertype;
    logic [11:0]  vlan;
    logic [127:0] remote_gid;
    logic [127:0] gid;
  } path_t;

  typedef struct packed {
    logic        readable;
    logic        writable;
    logic [23:0] pd;
  } rights_t;

  typedef struct packed {
    rights_t     rights;
    logic [3:0]  log_mtu;
    logic [23:0] remote_qpn;
    path_t       path;
  } connection_t;

  typedef struct packed {
    rights_t     rights;
    logic [63:0] start;
    logic [63:0] length;
  } region_t;

  // Registers below these are operands. Writing an index here takes them over.
  typedef enum logic [31:0] {
    RegMac        = 32'h40,
    RegConnection = 32'h44,
    RegRegion     = 32'h48
  } command_e;

  logic [47:0]            mac_q;
  logic [Connections-1:0] open_q;
  logic [23:0]            qpns_q[Connections];
  connection_t            connections_q[Connections];
  logic [Regions-1:0]     registered_q;
  logic [31:0]            keys_q[Regions];
  region_t                regions_q[Regions];

  ///////////////
  // Registers //
  ///////////////

  // verilator lint_off UNUSEDSIGNAL
  logic [15:0][31:0]          operands_q;
  // verilator lint_on UNUSEDSIGNAL
  logic [$clog2(Regions)-1:0] new_region;
  logic                       take, register, in_use;
  rights_t                    rights;

  assign take          = cfg_awvalid_i && cfg_wvalid_i && may_change_i;
  assign cfg_awready_o = take;
  assign cfg_wready_o  = take;
  assign cfg_bresp_o   = AxiOkay;
  assign connect_o     = take && cfg_awaddr_i == RegConnection;
  assign register      = take && cfg_awaddr_i == RegRegion;
  assign new_slot_o    = $bits(new_slot_o)'(cfg_wdata_i);
  assign new_region    = $bits(new_region)'(cfg_wdata_i);
  assign in_use        = cfg_wdata_i[31];
  assign rights        = operands_q[1][25:0];
  assign new_psn_o     = operands_q[3][23:0];

  always_ff @(posedge clk_i) begin
    if (take && cfg_awaddr_i[31:6] == '0) operands_q[cfg_awaddr_i[5:2]] <= cfg_wdata_i;
    if (take && cfg_awaddr_i == RegMac) mac_q <= {operands_q[0][15:0], cfg_wdata_i};
    if (connect_o) begin
      qpns_q[new_slot_o]        <= operands_q[0][23:0];
      connections_q[new_slot_o] <= {rights, operands_q[2][27:0], operands_q[12][27:0],
                                    operands_q[11:4]};
    end
    if (register) begin
      keys_q[new_region]    <= operands_q[0];
      regions_q[new_region] <= {rights, operands_q[5:2]};
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      open_q       <= '0;
      registered_q <= '0;
      cfg_bvalid_o <= 1'b0;
    end else begin
      if (connect_o) open_q[new_slot_o] <= in_use;
      if (close_i) open_q[slot_o] <= 1'b0;
      if (register) registered_q[new_region] <= in_use;
      cfg_bvalid_o <= take || (cfg_bvalid_o && !cfg_bready_i);
    end
  end

  /////////////
  // Look-up //
  /////////////

  logic [$clog2(Regions)-1:0] region_slot;
  logic                       has_connection, has_region;

  always_comb begin
    {has_connection, slot_o, has_region, region_slot} = '0;
    for (int i = 0; i < Connections; i++) begin
      if (open_q[i] && qpns_q[i] == request_i.bth.qpn) begin
        has_connection = 1'b1;
        slot_o         = $bits(slot_o)'(i);
      end
    end
    for (int i = 0; i < Regions; i++) begin
      if (registered_q[i] && keys_q[i] == key_i) begin
        has_region  = 1'b1;
        region_slot = $bits(region_slot)'(i);
      end
    end
  end

  connection_t connection;
  region_t     region;
  path_t       path;
  logic        is_ipv4, is_sound;

  assign connection = connections_q[slot_o];
  assign region     = regions_q[region_slot];
  assign is_ipv4    = request_i.ethertype == EtherIpv4;
  assign path       = '{
    ethertype:  request_i.ethertype,
    vlan:       request_i.has_vlan ? request_i.vlan_tag[11:0] : '0,
    remote_gid: is_ipv4 ? {96'hffff, request_i.ipv4.source} : request_i.ipv6.source,
    gid:        is_ipv4 ? {96'hffff, request_i.ipv4.destination} : request_i.ipv6.destination
  };

  // Full and limited members of the default partition are welcome.
  assign is_sound     = is_roce(request_i) && (!is_ipv4 || ipv4_checksum(request_i.ipv4) == '0) &&
                        request_i.bth.version == '0 && request_i.bth.pkey[14:0] == '1;
  assign known_o      = is_sound && request_i.destination == mac_q && has_connection &&
                        path == connection.path;
  assign remote_qpn_o = connection.remote_qpn;
  assign log_mtu_o    = connection.log_mtu;
  assign enabled_o    = is_read_i ? connection.rights.readable : connection.rights.writable;
  assign covered_o    = has_region && region.rights.pd == connection.rights.pd &&
                        (is_read_i ? region.rights.readable : region.rights.writable) &&
                        {1'b0, address_i - region.start} + 65'(length_i) <= 65'(region.length);

endmodule
