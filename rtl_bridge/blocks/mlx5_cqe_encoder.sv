// Lays a completion out as the 64-byte CQE of a ConnectX-5, at the end of a 128-byte entry.
module mlx5_cqe_encoder
  import hcasim_pkg::*;
(
  // verilator lint_off UNUSEDSIGNAL
  input  completion_t       cpl_i,       // This family's CQE has no room for some of it.
  // verilator lint_on UNUSEDSIGNAL
  input  logic [511:0]      payload_i,
  input  logic              owner_i,
  input  logic [7:0]        position_i,  // The low byte of the producer index.
  output logic [3:0][255:0] entry_o      // Byte 0 is in bits 7:0.
);

  typedef enum logic [3:0] {
    OpRequest        = 4'd0,
    OpWriteImmediate = 4'd1,
    OpSend           = 4'd2,
    OpSendImmediate  = 4'd3,
    OpSendInvalidate = 4'd4,
    OpResize         = 4'd5,
    OpRequesterError = 4'd13,
    OpResponderError = 4'd14
  } opcode_e;

  typedef enum logic [1:0] {
    Plain,
    Scatter32,
    Scatter64
  } format_e;

  // Bytes 0 to 31, unless payload takes their place.
  typedef struct packed {
    logic [136:0] reserved0;
    logic [6:0]   path_bits;
    logic [15:0]  reserved1;
    logic [15:0]  checksum;
    logic [15:0]  slid;
    logic [1:0]   reserved2;
    logic [1:0]   grh;
    logic [3:0]   sl;  // The RoCE header type on Ethernet.
    logic [23:0]  remote_qpn;
    logic [4:0]   reserved3;
    logic         l4_ok;
    logic         l3_ok;
    logic         l2_ok;
    logic         reserved4;
    logic [2:0]   l4_type;
    logic [1:0]   l3_type;
    logic         reserved5;
    logic         vlan_present;
    logic [15:0]  vlan_info;
  } address_t;

  // Bytes 32 to 63.
  typedef struct packed {
    logic [7:0]  reserved0;
    logic [23:0] user_index;
    logic [31:0] immediate;
    logic [31:0] reserved1;
    logic [31:0] byte_count;
    logic [63:0] timestamp;  // The error codes in an error CQE.
    logic [7:0]  wqe_opcode;
    logic [23:0] qpn;
    logic [15:0] wqe_counter;
    logic [7:0]  signature;
    opcode_e     opcode;
    format_e     format;
    logic        solicited;
    logic        owner;
  } status_t;

  function automatic logic [7:0] xor_of_bytes(logic [7:0][31:0] words);
    logic [31:0] sum = '0;
    for (int i = 0; i < 8; i++) sum ^= words[i];
    return sum[31:24] ^ sum[23:16] ^ sum[15:8] ^ sum[7:0];
  endfunction

  logic failed, requester, received;
  assign failed    = cpl_i.syndrome != '0;
  assign requester = cpl_i.kind == CplRequest;
  assign received  = !failed && !requester && cpl_i.kind != CplResize;

  format_e format;
  assign format = failed || cpl_i.scattered == '0 ? Plain :
                  cpl_i.scattered <= 7'd32        ? Scatter32 : Scatter64;

  address_t address;
  always_comb begin
    address = '0;
    if (received && cpl_i.frame.valid) begin
      address.checksum     = cpl_i.frame.l3_sum;
      address.l4_ok        = cpl_i.frame.l4_ok;
      address.l3_ok        = cpl_i.frame.l3_ok;
      address.l2_ok        = 1'b1;
      address.l4_type      = cpl_i.frame.l4;
      address.l3_type      = cpl_i.frame.l3;
      address.vlan_present = cpl_i.frame.vlan_stripped;
      address.vlan_info    = cpl_i.frame.vlan_stripped ? cpl_i.origin.vlan_tag : '0;
    end else if (received) begin
      address.grh        = {1'b0, cpl_i.origin.network != NetworkNone};
      address.remote_qpn = cpl_i.origin.qpn;
      if (cpl_i.origin.ethernet) begin
        address.sl           = {2'b0, cpl_i.origin.network == NetworkIpv4,
                                      cpl_i.origin.network == NetworkIpv6};
        address.vlan_present = cpl_i.origin.vlan_present;
        address.vlan_info    = cpl_i.origin.vlan_tag;
      end else begin
        address.sl        = cpl_i.origin.sl;
        address.path_bits = cpl_i.origin.path_bits;
        address.slid      = cpl_i.origin.slid;
      end
    end
  end

  logic [255:0] front;
  assign front = format == Scatter32 ? payload_i[255:0] : swap256(address);

  status_t status;
  always_comb begin
    status             = '0;
    status.user_index  = cpl_i.user_index;
    status.wqe_opcode  = cpl_i.wqe_opcode;
    status.qpn         = received && cpl_i.frame.valid ? cpl_i.frame.flow_tag : cpl_i.qpn;
    status.wqe_counter = cpl_i.wqe_index;
    status.format      = format;
    status.owner       = owner_i;

    if (failed) begin
      status.opcode    = requester ? OpRequesterError : OpResponderError;
      status.timestamp = {32'h0, cpl_i.hardware_error, cpl_i.hardware_error_type, 4'h0,
                          cpl_i.vendor_error, cpl_i.syndrome};
      // Real adapters also set it where a responder could not read memory.
      status.solicited = requester || cpl_i.vendor_error[7:4] == 4'h5 || cpl_i.solicited;
    end else begin
      status.byte_count = cpl_i.byte_count;
      status.timestamp  = cpl_i.timestamp;
      case (cpl_i.kind)
        CplRequest:        status.opcode = OpRequest;
        CplWriteImmediate: status.opcode = OpWriteImmediate;
        CplSend:           status.opcode = OpSend;
        CplSendImmediate:  status.opcode = OpSendImmediate;
        CplSendInvalidate: status.opcode = OpSendInvalidate;
        default:           status.opcode = OpResize;
      endcase
      if (received) begin
        status.immediate = cpl_i.immediate;
        status.solicited = cpl_i.solicited;
      end
    end

    status.signature = ~(xor_of_bytes(front) ^ xor_of_bytes(status) ^ position_i);
  end

  assign entry_o[1:0] = format == Scatter64 ? payload_i : '0;
  assign entry_o[2]   = front;
  assign entry_o[3]   = swap256(status);

endmodule
