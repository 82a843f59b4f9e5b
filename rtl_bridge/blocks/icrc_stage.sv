`include "hcasim_assert.svh"

// A register in an Ethernet stream. It raises tuser with the last beat of a RoCE frame whose ICRC
// is wrong, as a MAC does for a wrong FCS.
module icrc_stage
  import hcasim_roce_pkg::*;
#(
  parameter int unsigned DataBytes = 8
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  input  logic                   tvalid_i,
  output logic                   tready_o,
  input  logic [8*DataBytes-1:0] tdata_i,
  input  logic [DataBytes-1:0]   tkeep_i,
  input  logic                   tlast_i,

  output logic                   tvalid_o,
  input  logic                   tready_i,
  output logic [8*DataBytes-1:0] tdata_o,
  output logic [DataBytes-1:0]   tkeep_o,
  output logic                   tlast_o,
  output logic                   tuser_o
);

  logic     take, icrc_good;
  headers_t headers;

  assign tready_o = !tvalid_o || tready_i;
  assign take     = tvalid_i && tready_o;
  assign tuser_o  = tlast_o && is_roce(headers) && !icrc_good;

  logic [31:0] unused_icrc;

  roce_monitor #(.DataBytes(DataBytes)) u_monitor (
    .clk_i,
    .rst_ni,
    .beat_i     (take),
    .data_i     (tdata_i),
    .keep_i     (tkeep_i),
    .last_i     (tlast_i),
    .headers_o  (headers),
    .icrc_o     (unused_icrc),
    .icrc_good_o(icrc_good)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) tvalid_o <= 1'b0;
    else if (tready_o) tvalid_o <= tvalid_i;
  end

  always_ff @(posedge clk_i) begin
    if (take) begin
      tdata_o <= tdata_i;
      tkeep_o <= tkeep_i;
      tlast_o <= tlast_i;
    end
  end

  `HCASIM_ASSERT(OnlyLastBeatIsShort, take && !tlast_i |-> tkeep_i == '1, "a frame has a gap")
  `HCASIM_ASSERT(VerdictHolds, tvalid_o && !tready_i |=> $stable(tuser_o),
                 "the verdict changed under back-pressure")

endmodule
