// Walks the 16-byte segments of a send WQE of either family. The outputs describe the WQE up to the
// latest segment, and hold until the next one.
module wqe_decoder
  import hcasim_pkg::*;
  import hcasim_wqe_pkg::*;
(
  input  logic             clk_i,
  input  logic             family_i,
  input  service_e         service_i,
  input  logic             signed_i,

  input  logic             take_i,
  input  logic [5:0]       position_i,  // In segments.
  input  logic [3:0][31:0] segment_i,   // Byte 0 is in bits 7:0.

  output sge_t             sge_o,       // What the latest segment adds to the message.
  output request_t         request_o,
  output wqe_status_e      status_o     // If the latest segment is the last.
);

  typedef enum logic [7:0] {
    OpNop            = 8'h00,
    OpSendInvalidate = 8'h01,
    OpWrite          = 8'h08,
    OpWriteImmediate = 8'h09,
    OpSend           = 8'h0a,
    OpSendImmediate  = 8'h0b,
    OpLargeSend      = 8'h0e,
    OpRead           = 8'h10,
    OpCompareSwap    = 8'h11,
    OpFetchAdd       = 8'h12,
    OpMaskedSwap     = 8'h14,
    OpMaskedAdd      = 8'h15,
    Mlx4Bind         = 8'h18,
    Mlx4Register     = 8'h19,
    Mlx4Invalidate   = 8'h1b,
    Mlx5Umr          = 8'h25
  } opcode_e;

  // What the next segment is, unless it is skipped.
  typedef enum logic [3:0] {
    Mlx4Datagram,
    Mlx4LargeSend,
    Mlx5Address,
    Mlx5Xrc,
    Mlx5Ethernet,
    Remote,
    Atomic,
    Data,
    Opaque,
    Refused
  } part_e;

  // An mlx5 masked atomic gives the size of its operands in the opcode modifier.
  localparam logic [7:0] FourBytes = 8'h08;
  localparam logic [7:0] EightBytes = 8'h09;

  logic [31:0] word0, word1, word2, word3;
  assign {word3, word2, word1, word0} = {
    swap32(segment_i[3]), swap32(segment_i[2]), swap32(segment_i[1]), swap32(segment_i[0])
  };

  /////////////////////////
  // The control segment //
  /////////////////////////

  logic is_control, is_mlx5, connected, reliable;
  assign is_control = position_i == '0;
  assign is_mlx5    = family_i == Mlx5;
  assign reliable   = service_i inside {Rc, Xrc, Dc};
  assign connected  = reliable || service_i == Uc;

  logic [7:0] opcode, modifier;
  assign opcode   = !is_control ? request_o.opcode : is_mlx5 ? word0[7:0] : 8'(word0[4:0]);
  assign modifier = is_mlx5 ? word0[31:24] : '0;

  logic offered, changes_key;
  assign changes_key = is_mlx5 ? opcode == Mlx5Umr
                               : opcode inside {Mlx4Bind, Mlx4Register, Mlx4Invalidate};

  always_comb begin
    case (opcode)
      OpSend:                    offered = 1'b1;
      OpSendImmediate:           offered = service_i != RawEthernet;
      OpLargeSend:               offered = service_i == RawEthernet;
      OpWrite, OpWriteImmediate: offered = connected;
      OpSendInvalidate, OpRead, OpCompareSwap, OpFetchAdd: offered = reliable;
      OpMaskedSwap, OpMaskedAdd: offered = reliable && modifier inside {'0, FourBytes, EightBytes};
      default:                   offered = 1'b0;
    endcase
  end

  // What follows the segments that the service asks for.
  part_e after_address, after_control;
  assign after_address = opcode inside {OpSend, OpSendImmediate, OpSendInvalidate} ? Data : Remote;

  always_comb begin
    after_control = after_address;
    if (service_i == Special || opcode == OpNop || changes_key) begin
      after_control = Opaque;
    end else if (!offered) begin
      after_control = Refused;
    end else if (is_mlx5) begin
      if (service_i inside {Ud, Dc}) after_control = Mlx5Address;
      if (service_i == Xrc) after_control = Mlx5Xrc;
      if (service_i == RawEthernet) after_control = Mlx5Ethernet;
    end else begin
      if (service_i == Ud) after_control = Mlx4Datagram;
      if (opcode == OpLargeSend) after_control = Mlx4LargeSend;
    end
  end

  ////////////////////////
  // The other segments //
  ////////////////////////

  // How many more segments it takes to hold so many bytes, of which `room` fit in this one.
  function automatic logic [27:0] segments_for(logic [30:0] bytes, logic [3:0] room);
    return 28'((32'(bytes) + 32'd15 - 32'(room)) >> 4);
  endfunction

  function automatic sge_t inline_sge(logic [9:0] offset, logic [30:0] bytes);
    return '{valid: 1'b1, is_inline: 1'b1, address: 64'(offset), key: '0, length: 32'(bytes)};
  endfunction

  part_e       part_q, part_d;
  logic [27:0] skip_q, skip_d;
  logic        long_operands_q;
  request_t    request_d;
  sge_t        sge_d;

  always_comb begin
    part_d    = part_q;
    skip_d    = '0;
    request_d = request_o;
    sge_d     = '0;

    if (is_control) begin
      part_d               = after_control;
      request_d.opcode     = opcode;
      request_d.immediate  = word3;
      request_d.solicited  = word2[1];
      request_d.signaled   = is_mlx5 ? word2[3] : word2[3:2] != '0;
      request_d.fence      = is_mlx5 ? word2[7:6] != '0 : word1[6];
      request_d.remote_srq = word2[31:8];
      // The destination is in the last of an mlx4 datagram's three segments.
      if (after_control == Mlx4Datagram) skip_d = 28'd2;
    end else if (skip_q != '0) begin
      skip_d = skip_q - 28'd1;
    end else begin
      case (part_q)
        Mlx4Datagram: begin
          part_d               = Data;
          request_d.remote_qpn = word0[23:0];
          request_d.qkey       = word1;
        end
        Mlx4LargeSend: begin
          part_d = Data;
          sge_d  = inline_sge({position_i, 4'd4}, 31'(word0[15:0]));
          skip_d = segments_for(31'(word0[15:0]), 4'd12);
        end
        Mlx5Address: begin
          part_d               = after_address;
          request_d.qkey       = word0;
          request_d.remote_qpn = word2[23:0];
          if (word2[31]) skip_d = 28'd2;
        end
        Mlx5Xrc: begin
          part_d               = after_address;
          request_d.remote_srq = word0[23:0];
        end
        Mlx5Ethernet: begin
          part_d = Data;
          if (word3[31:16] != '0) sge_d = inline_sge({position_i, 4'd14}, 31'(word3[31:16]));
          skip_d = segments_for(31'(word3[31:16]), 4'd2);
        end
        Remote: begin
          part_d = opcode inside {OpWrite, OpWriteImmediate, OpRead} ? Data : Atomic;
          request_d.remote_address = {word0, word1};
          request_d.remote_key     = word2;
        end
        Atomic: begin
          part_d                = Data;
          request_d.swap_or_add = {word0, word1};
          request_d.compare     = {word2, word3};
          skip_d                = 28'(long_operands_q);
        end
        Data: begin
          if (word0[31]) begin
            sge_d  = inline_sge({position_i, 4'd4}, word0[30:0]);
            skip_d = segments_for(word0[30:0], 4'd12);
          end else begin
            sge_d.valid   = 1'b1;
            sge_d.address = {word2, word3};
            sge_d.key     = word1;
            sge_d.length  = {word0 == '0, word0[30:0]};  // 0 stands for 2 GiB.
          end
        end
        default: ;
      endcase
    end
  end

  logic [31:0] sum;
  logic [7:0]  signature_q;
  assign sum = word0 ^ word1 ^ word2 ^ word3;

  always_ff @(posedge clk_i) begin
    if (take_i) begin
      part_q      <= part_d;
      skip_q      <= skip_d;
      request_o   <= request_d;
      sge_o       <= sge_d;
      signature_q <= (is_control ? '0 : signature_q) ^ sum[31:24] ^ sum[23:16] ^ sum[15:8] ^
                     sum[7:0];
      if (is_control) long_operands_q <= opcode == OpMaskedSwap && modifier != FourBytes;
    end
  end

  always_comb begin
    if (signed_i && signature_q != '1) status_o = WqeBadSignature;
    else if (part_q == Refused) status_o = WqeBadOpcode;
    else if (part_q inside {Data, Opaque} && skip_q == '0) status_o = WqeOk;
    else status_o = WqeMalformed;
  end

endmodule
