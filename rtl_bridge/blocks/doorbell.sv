`include "hcasim_assert.svh"

// The doorbell slot: BAR writes in; send doorbells, BlueFlame WQEs, CQ arms and EQ updates out.
//
// The first 8 bytes of a write and its address say what it is. Only its length tells a BlueFlame
// copy from a doorbell, so the bytes go through at once and the kind is final with the last beat.
module doorbell
  import hcasim_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        family_i,
  output logic [15:0] features_o,
  output logic        idle_o,

  // AXI4-Stream: a packet is one write; tuser is the address of its first byte.
  input  logic        bar_tvalid_i,
  output logic        bar_tready_o,
  input  logic [63:0] bar_tdata_i,
  input  logic [7:0]  bar_tkeep_i,
  input  logic        bar_tlast_i,
  input  logic [63:0] bar_tuser_i,

  // AXI4-Stream: a packet is one doorbell, with the bytes of a WQE or with none.
  output logic        db_tvalid_o,
  input  logic        db_tready_i,
  output logic [63:0] db_tdata_o,
  output logic [7:0]  db_tkeep_o,
  output logic        db_tlast_o,
  output logic [2:0]  db_kind_o,
  output logic [23:0] db_uar_o,
  output logic [23:0] db_number_o,
  output logic [23:0] db_index_o,
  output logic [1:0]  db_sequence_o,
  output logic        db_solicited_o,
  output logic        db_arm_o
);

  typedef struct packed {
    doorbell_kind_e kind;
    logic           has_wqe;
    logic [23:0]    uar;
    logic [23:0]    number;
    logic [23:0]    index;
    logic [1:0]     sequence_number;
    logic           solicited;
    logic           arm;
  } doorbell_t;

  localparam features_t Features = '{mlx4: 1'b1, mlx5: 1'b1, blueflame: 1'b1, default: '0};

  localparam logic [11:0] CqArmOffset = 12'h020;

  localparam logic [51:0] Mlx4FirstPage = 52'h800;
  localparam logic [51:0] Mlx4Uars = 52'd1024;
  localparam logic [51:0] Mlx4EqUars = 52'd128;
  localparam logic [11:0] Mlx4SendOffset = 12'h014;

  localparam logic [51:0] Mlx5Uars = 52'd8192;
  localparam logic [11:0] Mlx5EqArmOffset = 12'h040;
  localparam logic [11:0] Mlx5EqUpdateOffset = 12'h048;
  localparam logic [11:0] Mlx5BlueFlameOffset = 12'h800;

  ///////////////////////////
  // Decoding a first beat //
  ///////////////////////////

  logic [51:0] page, mlx4_page;
  logic [11:0] offset;
  logic [31:0] word0, word1;
  logic is_4_bytes, is_8_bytes, starts_wqe;

  assign {page, offset} = bar_tuser_i;
  assign mlx4_page      = page - Mlx4FirstPage;
  assign word0          = swap32(bar_tdata_i[31:0]);
  assign word1          = swap32(bar_tdata_i[63:32]);
  assign is_4_bytes     = bar_tlast_i && bar_tkeep_i == 8'h0f;
  assign is_8_bytes     = bar_tlast_i && bar_tkeep_i == 8'hff;
  // A BlueFlame register has two halves of 256 bytes.
  assign starts_wqe     = offset[7:0] == '0 && bar_tkeep_i == 8'hff;

  doorbell_t decoded;
  logic      to_blueflame;

  // mlx4 has its BlueFlame pages after all the others; mlx5 has registers in each page.
  assign to_blueflame = family_i == Mlx4 ? mlx4_page >= Mlx4Uars && mlx4_page < 2 * Mlx4Uars
                                         : page < Mlx5Uars && offset >= Mlx5BlueFlameOffset;

  always_comb begin
    decoded     = '0;
    decoded.uar = family_i == Mlx4 ? 24'(mlx4_page[9:0]) : page[23:0];

    if (to_blueflame) begin
      if (starts_wqe) begin
        decoded.kind    = DbSend;
        decoded.has_wqe = 1'b1;
        decoded.number  = word1[31:8];
        decoded.index   = 24'(word0[23:8]);
      end
    end else if (family_i == Mlx4 && mlx4_page < Mlx4Uars) begin
      if (offset == Mlx4SendOffset && is_4_bytes) begin
        decoded.kind   = DbSend;
        decoded.number = word0[31:8];
      end else if (offset == CqArmOffset && is_8_bytes) begin
        decoded.kind            = DbCqArm;
        decoded.number          = word0[23:0];
        decoded.index           = word1[23:0];
        decoded.sequence_number = word0[29:28];
        decoded.solicited       = word0[25:24] == 2'd1;
      end else if (mlx4_page < Mlx4EqUars && offset ==? 12'b1000_000?_?000 && is_4_bytes) begin
        // Four EQs to a page, 8 bytes apart from 0x800 on.
        decoded.kind   = DbEqUpdate;
        decoded.number = 24'({mlx4_page[6:0], offset[4:3]});
        decoded.index  = word0[23:0];
        decoded.arm    = word0[31];
      end
    end else if (family_i == Mlx5 && page < Mlx5Uars) begin
      if (offset == CqArmOffset && is_8_bytes) begin
        decoded.kind            = DbCqArm;
        decoded.number          = word1[23:0];
        decoded.index           = word0[23:0];
        decoded.sequence_number = word0[29:28];
        decoded.solicited       = word0[24];
      end else if (offset inside {Mlx5EqArmOffset, Mlx5EqUpdateOffset} && is_4_bytes) begin
        decoded.kind   = DbEqUpdate;
        decoded.number = 24'(word0[31:24]);
        decoded.index  = word0[23:0];
        decoded.arm    = offset == Mlx5EqArmOffset;
      end
    end
  end

  /////////////////////////
  // The output register //
  /////////////////////////

  doorbell_t doorbell_q, doorbell_d;
  logic [4:0] beat_q;  // Of the write that is coming in.
  logic take;

  assign bar_tready_o = !db_tvalid_o || db_tready_i;
  assign take         = bar_tvalid_i && bar_tready_o;

  always_comb begin
    doorbell_d = beat_q == '0 ? decoded : doorbell_q;
    // A copy is made of whole write-combining buffers of 64 bytes. Less is just a doorbell.
    if (doorbell_d.has_wqe && is_8_bytes && beat_q[2:0] == '1) doorbell_d.kind = DbBlueFlame;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      beat_q      <= '0;
      db_tvalid_o <= 1'b0;
    end else begin
      if (take) beat_q <= bar_tlast_i ? '0 : beat_q + 5'd1;
      if (take) db_tvalid_o <= doorbell_d.kind != DbNone;
      else if (db_tready_i) db_tvalid_o <= 1'b0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (take) begin
      doorbell_q <= doorbell_d;
      db_tdata_o <= bar_tdata_i;
      db_tkeep_o <= doorbell_d.has_wqe ? bar_tkeep_i : '0;
      db_tlast_o <= bar_tlast_i;
    end
  end

  assign db_kind_o      = doorbell_q.kind;
  assign db_uar_o       = doorbell_q.uar;
  assign db_number_o    = doorbell_q.number;
  assign db_index_o     = doorbell_q.index;
  assign db_sequence_o  = doorbell_q.sequence_number;
  assign db_solicited_o = doorbell_q.solicited;
  assign db_arm_o       = doorbell_q.arm;

  assign features_o = Features;
  assign idle_o     = !db_tvalid_o;

  `HCASIM_ASSERT(OnlyLastBeatIsShort, take && !bar_tlast_i |-> bar_tkeep_i == '1,
                 "a write has a gap")
  `HCASIM_ASSERT(WriteFitsRegister, take && beat_q == '1 |-> bar_tlast_i,
                 "a write is longer than 256 bytes")
  `HCASIM_ASSERT(OnlyWqesHaveBeats, db_tvalid_o && !db_tlast_o |-> doorbell_q.has_wqe,
                 "a plain doorbell has several beats")

endmodule
