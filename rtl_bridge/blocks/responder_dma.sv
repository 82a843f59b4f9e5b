// The responder's packet buffer, and its way to memory. The buffer keeps each frame until its ICRC
// is known to be right, and the payload of a read response while that is sent.
module responder_dma
  import hcasim_pkg::*;
#(
  parameter int unsigned DataBytes = 8,
  // No burst crosses a multiple of 2^BurstBits beats, and so none crosses 4 KiB.
  parameter int unsigned BurstBits = 5
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  // The frames that come in.
  input  logic                   beat_i,
  input  logic                   last_beat_i,
  input  logic [8*DataBytes-1:0] data_i,

  // One of the first two, and the operands, hold until `done_o`.
  input  logic                   store_i,
  input  logic                   fetch_i,
  input  logic [63:0]            address_i,
  input  logic [12:0]            bytes_i,
  input  logic [12:0]            payload_at_i,  // In the frame that is stored.
  output logic                   done_o,
  output logic                   failed_o,

  // What was fetched from `address_i`, from this byte on.
  input  logic [12:0]            fetched_at_i,
  output logic [8*DataBytes-1:0] fetched_o,

  output logic                   mem_awvalid_o,
  input  logic                   mem_awready_i,
  output logic [63:0]            mem_awaddr_o,
  output logic [7:0]             mem_awlen_o,
  output logic                   mem_wvalid_o,
  input  logic                   mem_wready_i,
  output logic [8*DataBytes-1:0] mem_wdata_o,
  output logic [DataBytes-1:0]   mem_wstrb_o,
  output logic                   mem_wlast_o,
  input  logic                   mem_bvalid_i,
  output logic                   mem_bready_o,
  input  logic [1:0]             mem_bresp_i,
  output logic                   mem_arvalid_o,
  input  logic                   mem_arready_i,
  output logic [63:0]            mem_araddr_o,
  output logic [7:0]             mem_arlen_o,
  input  logic                   mem_rvalid_i,
  output logic                   mem_rready_o,
  input  logic [8*DataBytes-1:0] mem_rdata_i,
  input  logic [1:0]             mem_rresp_i,
  input  logic                   mem_rlast_i
);

  localparam int unsigned LaneBits = $clog2(DataBytes);

  typedef logic [12-LaneBits:0] word_t;

  ////////////
  // Bursts //
  ////////////

  // Beats count from the aligned word that holds `address_i`, and so do `first` and `stop`.
  word_t       beats, asked_q, moved_q, open_bursts_q;
  logic [12:0] first, stop;
  logic        active, ask, answered, step;

  // How many beats follow this one in its burst.
  function automatic logic [BurstBits-1:0] following(word_t beat);
    word_t here = address_i[12:LaneBits] + beat;
    word_t last = address_i[12:LaneBits] + beats - word_t'(1);
    return here >> BurstBits == last >> BurstBits ? BurstBits'(last - here) : ~here[BurstBits-1:0];
  endfunction

  assign active = store_i || fetch_i;
  assign first  = 13'(address_i[LaneBits-1:0]);
  assign stop   = first + bytes_i;
  assign beats  = bytes_i == '0 ? '0 : word_t'((stop - 13'd1) >> LaneBits) + word_t'(1);

  assign mem_awvalid_o = store_i && asked_q != beats;
  assign mem_arvalid_o = fetch_i && asked_q != beats;
  assign mem_awaddr_o  = {address_i[63:LaneBits] + (64 - LaneBits)'(asked_q), LaneBits'(0)};
  assign mem_araddr_o  = mem_awaddr_o;
  assign mem_awlen_o   = 8'(following(asked_q));
  assign mem_arlen_o   = mem_awlen_o;
  assign mem_wvalid_o  = store_i && moved_q != beats;
  assign mem_wlast_o   = following(moved_q) == '0;
  assign mem_bready_o  = 1'b1;
  assign mem_rready_o  = 1'b1;

  always_comb begin
    for (int i = 0; i < DataBytes; i++) begin
      mem_wstrb_o[i] = {moved_q, LaneBits'(i)} >= first && {moved_q, LaneBits'(i)} < stop;
    end
  end

  assign ask      = (mem_awvalid_o && mem_awready_i) || (mem_arvalid_o && mem_arready_i);
  assign step     = (mem_wvalid_o && mem_wready_i) || mem_rvalid_i;
  assign answered = mem_bvalid_i || (mem_rvalid_i && mem_rlast_i);
  assign done_o   = active && asked_q == beats && open_bursts_q == '0;

  always_ff @(posedge clk_i) begin
    if (!active) begin
      {asked_q, moved_q, open_bursts_q, failed_o} <= '0;
    end else begin
      if (ask) asked_q <= asked_q + word_t'(mem_awlen_o) + word_t'(1);
      if (step) moved_q <= moved_q + word_t'(1);
      open_bursts_q <= open_bursts_q + word_t'(ask) - word_t'(answered);
      if (mem_bvalid_i && mem_bresp_i != AxiOkay) failed_o <= 1'b1;
      if (mem_rvalid_i && mem_rresp_i != AxiOkay) failed_o <= 1'b1;
    end
  end

  ////////////////
  // The buffer //
  ////////////////

  logic [8*DataBytes-1:0] buffer_q[2**$bits(word_t)];
  word_t                  received_q, word;
  logic [LaneBits-1:0]    lane;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) received_q <= '0;
    else if (beat_i) received_q <= last_beat_i ? '0 : received_q + word_t'(1);
  end

  always_ff @(posedge clk_i) begin
    if (beat_i) buffer_q[received_q] <= data_i;
    else if (mem_rvalid_i) buffer_q[moved_q] <= mem_rdata_i;
  end

  assign {word, lane} = store_i ? payload_at_i + {moved_q, LaneBits'(0)} - first
                                : fetched_at_i + first;
  assign fetched_o    = $bits(fetched_o)'({buffer_q[word+word_t'(1)], buffer_q[word]} >> 8 * lane);
  assign mem_wdata_o  = fetched_o;

endmodule
