`include "hcasim_assert.svh"

// Holds a session of up to 64 receive CQEs that differ only in what a mini CQE can say, and gives
// them back as a title and arrays of eight mini CQEs.
module mlx5_compressor
  import hcasim_pkg::*;
(
  input  logic             clk_i,
  input  logic             rst_ni,

  // A CQE, laid out for the place of the session's title.
  input  logic [63:0][7:0] cqe_i,
  input  logic [23:0]      qpn_i,
  input  compression_e     format_i,
  output logic             fits_o,
  input  logic             add_i,

  output logic [6:0]       count_o,
  output logic             solicited_o,
  output logic [63:0][7:0] title_o,  // Of a session of one: its CQE, whole.
  input  logic [2:0]       array_i,
  output logic [7:0][63:0] array_o,
  input  logic             clear_i
);

  localparam int unsigned Longest = 64;

  // Where the fields begin in a CQE.
  localparam int unsigned Hash = 12;
  localparam int unsigned Checksum = 20;
  localparam int unsigned ByteCount = 44;
  localparam int unsigned Timestamp = 48;
  localparam int unsigned WqeCounter = 60;
  localparam int unsigned Signature = 62;
  localparam int unsigned Flags = 63;

  function automatic logic [63:0][7:0] shared_part(logic [63:0][7:0] cqe);
    cqe[Checksum+:2]   = '0;
    cqe[ByteCount+:4]  = '0;
    cqe[Timestamp+:8]  = '0;
    cqe[WqeCounter+:2] = '0;
    cqe[Signature]     = '0;
    return cqe;
  endfunction

  logic [63:0][7:0] first_q;
  logic [23:0]      qpn_q;
  logic [15:0]      wqe_counter, next_wqe_counter_q;
  logic [7:0][63:0] arrays_q[Longest/8];

  assign wqe_counter = {cqe_i[WqeCounter], cqe_i[WqeCounter+1]};
  assign solicited_o = first_q[Flags][1];

  always_comb begin
    fits_o = count_o == '0;
    if (count_o != '0 && count_o != 7'(Longest)) begin
      fits_o = qpn_i == qpn_q && wqe_counter == next_wqe_counter_q &&
               shared_part(cqe_i) == shared_part(first_q);
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni || clear_i) count_o <= '0;
    else if (add_i) count_o <= count_o + 7'd1;
  end

  always_ff @(posedge clk_i) begin
    if (add_i) begin
      if (count_o == '0) first_q <= cqe_i;
      qpn_q              <= qpn_i;
      next_wqe_counter_q <= wqe_counter + 16'd1;
      arrays_q[count_o[5:3]][count_o[2:0]] <= {
        cqe_i[ByteCount+:4],
        format_i == MiniHash ? cqe_i[Hash+:4] :
          {format_i == MiniChecksumAndIndex ? cqe_i[WqeCounter+:2] : 16'h0, cqe_i[Checksum+:2]}
      };
    end
  end

  always_comb begin
    array_o = '0;
    title_o = first_q;
    if (count_o > 7'd1) begin
      for (int i = 0; i < 8; i++) begin
        if ({1'b0, array_i, 3'(i)} < count_o) array_o[i] = arrays_q[array_i][i];
      end
      title_o[ByteCount+:4] = swap32(32'(count_o));
      title_o[Flags][3:2]   = 2'b11;
      // The signature is an XOR, so it follows each bit that changed.
      for (int i = ByteCount; i < ByteCount + 4; i++) title_o[Signature] ^= first_q[i] ^ title_o[i];
      title_o[Signature] ^= first_q[Flags] ^ title_o[Flags];
    end
  end

  `HCASIM_ASSERT(AddsWhatFits, add_i |-> fits_o && !clear_i, "a CQE does not belong in the session")

endmodule
