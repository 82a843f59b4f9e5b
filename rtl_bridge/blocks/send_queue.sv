`include "hcasim_assert.svh"

// The send_queue slot: doorbells in, WQEs fetched over AXI4, decoded requests out.
//
// It does one job at a time: a doorbell, or the transport's call for a queue's next WQE. Taking the
// job reads the queue's context from RAM. The WQE then streams through the decoder, from the
// doorbell itself or from the ring in lines of 64 bytes, and the context is written back.
module send_queue
  import hcasim_pkg::*;
  import hcasim_wqe_pkg::*;
#(
  parameter int unsigned LogQueues = 12
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic         family_i,
  output logic [15:0]  features_o,
  output logic         idle_o,

  // AXI4-Lite, write only.
  input  logic         cfg_awvalid_i,
  output logic         cfg_awready_o,
  input  logic [31:0]  cfg_awaddr_i,
  input  logic         cfg_wvalid_i,
  output logic         cfg_wready_o,
  input  logic [31:0]  cfg_wdata_i,
  input  logic [3:0]   cfg_wstrb_i,
  output logic         cfg_bvalid_o,
  input  logic         cfg_bready_i,
  output logic [1:0]   cfg_bresp_o,

  // A doorbell has one beat, or one for each segment of its BlueFlame copy.
  input  logic         db_valid_i,
  output logic         db_ready_o,
  input  logic [23:0]  db_queue_i,
  input  logic [15:0]  db_index_i,
  input  logic [4:0]   db_segments_i,
  input  logic [127:0] db_data_i,
  input  logic         db_last_i,

  input  logic         next_valid_i,
  output logic         next_ready_o,
  input  logic [23:0]  next_queue_i,

  // AXI4, read only.
  output logic         mem_arvalid_o,
  input  logic         mem_arready_i,
  output logic [63:0]  mem_araddr_o,
  output logic [7:0]   mem_arlen_o,
  input  logic         mem_rvalid_i,
  output logic         mem_rready_o,
  input  logic [127:0] mem_rdata_i,
  input  logic [1:0]   mem_rresp_i,
  input  logic         mem_rlast_i,

  // AXI4-Stream: a packet answers one job, with the segments of a WQE or with no bytes.
  output logic         wqe_tvalid_o,
  input  logic         wqe_tready_i,
  output logic [127:0] wqe_tdata_o,
  output logic [15:0]  wqe_tkeep_o,
  output logic         wqe_tlast_o,
  output logic [23:0]  wqe_tdest_o,
  output logic         wqe_sge_o,
  output logic         wqe_sge_inline_o,
  output logic [63:0]  wqe_sge_address_o,
  output logic [31:0]  wqe_sge_key_o,
  output logic [31:0]  wqe_sge_length_o,
  output logic [15:0]  wqe_index_o,
  output logic [2:0]   wqe_status_o,
  output logic [7:0]   wqe_opcode_o,
  output logic         wqe_signaled_o,
  output logic         wqe_solicited_o,
  output logic         wqe_fence_o,
  output logic [31:0]  wqe_immediate_o,
  output logic [23:0]  wqe_remote_srq_o,
  output logic [23:0]  wqe_remote_qpn_o,
  output logic [31:0]  wqe_qkey_o,
  output logic [63:0]  wqe_remote_address_o,
  output logic [31:0]  wqe_remote_key_o,
  output logic [63:0]  wqe_swap_or_add_o,
  output logic [63:0]  wqe_compare_o
);

  typedef enum logic [3:0] {
    Idle,
    Respond,
    Decide,
    AskPosted,
    ReadPosted,
    AskLine,
    Stream,
    Nothing,
    Store
  } state_e;

  typedef enum logic [31:0] {
    RingLow    = 32'h00,
    RingHigh   = 32'h04,
    RecordLow  = 32'h08,
    RecordHigh = 32'h0c,
    Shape      = 32'h10,
    Open       = 32'h14
  } register_e;

  typedef struct packed {
    logic [63:0]  ring;
    logic [63:0]  record;
    queue_shape_t shape;
    logic [15:0]  head;
    logic [15:0]  known;  // Slots from the head on that the doorbell record has shown to be posted.
    logic         rung;
  } context_t;

  localparam features_t Features = '{mlx4: 1'b1, mlx5: 1'b1, blueflame: 1'b1, default: '0};

  state_e state_q, state_d;

  assign features_o = Features;
  assign idle_o     = state_q == Idle;

  //////////////////
  // Taking a job //
  //////////////////

  logic take_cfg, take_job, opens, is_db_q, cfg_bad, cfg_bad_q;
  logic [23:0] queue;

  assign take_cfg      = idle_o && cfg_awvalid_i && cfg_wvalid_i;
  assign cfg_awready_o = take_cfg;
  assign cfg_wready_o  = take_cfg;
  assign cfg_bad       = cfg_awaddr_i == Open && cfg_wdata_i >> LogQueues != '0;
  assign opens         = take_cfg && cfg_awaddr_i == Open && !cfg_bad;
  assign cfg_bvalid_o  = state_q == Respond;
  assign cfg_bresp_o   = cfg_bad_q ? AxiSlvErr : AxiOkay;

  // A doorbell stays on its pins until its beats stream.
  assign take_job     = idle_o && (db_valid_i || next_valid_i);
  assign next_ready_o = idle_o && !db_valid_i;
  assign queue        = db_valid_i ? db_queue_i : next_queue_i;

  // No job is under way while registers are written, so they are gathered in ctx_q.
  context_t contexts[2**LogQueues];
  context_t ctx_q, ctx_d;

  always_ff @(posedge clk_i) begin
    ctx_q <= take_job ? contexts[queue[LogQueues-1:0]] : ctx_d;
    if (opens || state_q == Store) begin
      contexts[opens ? cfg_wdata_i[LogQueues-1:0] : wqe_tdest_o[LogQueues-1:0]] <= ctx_d;
    end
  end

  /////////////////////
  // Finding the WQE //
  /////////////////////

  logic        one_slot_each, read_failed, owned;
  logic [31:0] slot_bytes, ring_bytes, offset_q;
  logic [15:0] posted;

  // An mlx4 WQE says by its owner bit whether it is posted; on mlx5 the doorbell record counts.
  assign one_slot_each = family_i == Mlx4 && ctx_q.shape.service != RawEthernet;
  assign slot_bytes    = 32'd1 << ctx_q.shape.log_slot_bytes;
  assign ring_bytes    = slot_bytes << ctx_q.shape.log_slots;
  assign read_failed   = mem_rresp_i != AxiOkay;
  assign owned         = mem_rdata_i[7] == ctx_q.head[ctx_q.shape.log_slots];
  assign posted        = {mem_rdata_i[55:48], mem_rdata_i[63:56]} - ctx_q.head;

  assign mem_arvalid_o = state_q inside {AskPosted, AskLine};
  assign mem_arlen_o   = state_q == AskLine ? 8'd3 : 8'd0;
  assign mem_araddr_o  = state_q == AskPosted && family_i == Mlx5
                         ? ctx_q.record : ctx_q.ring + {32'b0, offset_q & (ring_bytes - 32'd1)};

  ///////////////////////
  // Streaming the WQE //
  ///////////////////////

  logic [127:0] segment;
  logic [5:0]   position_q, size_q, stated, size;
  logic [31:0]  stated_bytes;
  logic [15:0]  slots;
  logic out_free, arrives, ends, forwards, is_first, fits, uses_copy, sent_all_q, sends_last;

  assign out_free     = !wqe_tvalid_o || wqe_tready_i;
  assign db_ready_o   = state_q == Stream && is_db_q && out_free;
  assign mem_rready_o = state_q == ReadPosted || out_free;
  assign arrives      = state_q == Stream && out_free && (is_db_q ? db_valid_i : mem_rvalid_i);
  assign ends         = arrives && (is_db_q ? db_last_i : mem_rlast_i);
  assign forwards     = arrives && !sent_all_q;
  assign segment      = is_db_q ? db_data_i : read_failed ? '0 : mem_rdata_i;

  assign is_first     = position_q == '0;
  assign stated       = segment[61:56];
  assign stated_bytes = 32'({stated, 4'b0});
  assign fits         = stated != '0 && stated_bytes <= (one_slot_each ? slot_bytes : ring_bytes);
  // Of a WQE whose size is wrong, only the control segment goes on.
  assign size         = !is_first ? size_q : fits ? stated : 6'd1;
  assign sends_last   = position_q + 6'd1 == size;
  assign slots        = 16'(((32'({size, 4'b0}) - 32'd1) >> ctx_q.shape.log_slot_bytes) + 32'd1);

  // A BlueFlame copy is of use only if it holds the whole of the very next WQE.
  assign uses_copy = !ctx_q.rung && ctx_q.known == '0 && db_index_i == ctx_q.head && fits &&
                     stated <= 6'(db_segments_i);

  always_comb begin
    state_d = state_q;
    ctx_d   = ctx_q;
    unique case (state_q)
      Idle: begin
        if (take_job) state_d = Decide;
        if (take_cfg) begin
          state_d = Respond;
          case (cfg_awaddr_i)
            RingLow:    ctx_d.ring[31:0] = cfg_wdata_i;
            RingHigh:   ctx_d.ring[63:32] = cfg_wdata_i;
            RecordLow:  ctx_d.record[31:0] = cfg_wdata_i;
            RecordHigh: ctx_d.record[63:32] = cfg_wdata_i;
            Shape:      ctx_d.shape = cfg_wdata_i[11:0];
            default:    {ctx_d.head, ctx_d.known, ctx_d.rung} = '0;
          endcase
        end
      end
      Respond: if (cfg_bready_i) state_d = Idle;
      Decide: begin
        if (!is_db_q) state_d = ctx_q.known != '0 ? AskLine : ctx_q.rung ? AskPosted : Nothing;
        else if (uses_copy) state_d = Stream;
        else {state_d, ctx_d.rung} = {Nothing, 1'b1};
      end
      AskPosted: if (mem_arready_i) state_d = ReadPosted;
      ReadPosted: begin
        if (mem_rvalid_i && family_i == Mlx4) begin
          // The doorbell promised one WQE, and fetching it will report the fault.
          ctx_d.rung = owned && !read_failed;
          state_d    = owned || read_failed ? AskLine : Nothing;
        end else if (mem_rvalid_i) begin
          ctx_d.rung = 1'b0;
          // A count that lies behind the head would look like more than the ring can hold.
          if (!read_failed && posted <= 16'd1 << ctx_q.shape.log_slots) ctx_d.known = posted;
          state_d = ctx_d.known != '0 ? AskLine : Nothing;
        end
      end
      AskLine: if (mem_arready_i) state_d = Stream;
      Stream: begin
        if (forwards && is_first) begin
          ctx_d.head  = ctx_q.head + slots;
          ctx_d.known = ctx_q.known > slots ? ctx_q.known - slots : '0;
        end
        if (ends) state_d = sent_all_q || sends_last ? Store : AskLine;
      end
      // A doorbell's beats have yet to be taken.
      Nothing: state_d = is_db_q ? Stream : Store;
      Store:   if (out_free) state_d = Idle;
      default: state_d = Idle;
    endcase
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      state_q      <= Idle;
      wqe_tvalid_o <= 1'b0;
    end else begin
      state_q <= state_d;
      if (out_free) wqe_tvalid_o <= forwards || state_q == Nothing;
    end
  end

  logic unreadable_q, misfit_q;

  always_ff @(posedge clk_i) begin
    if (take_cfg) cfg_bad_q <= cfg_bad;
    if (take_job) begin
      is_db_q     <= db_valid_i;
      wqe_tdest_o <= queue;
    end
    if (state_q == Decide) begin
      wqe_index_o  <= ctx_q.head;
      offset_q     <= 32'(ctx_q.head) << ctx_q.shape.log_slot_bytes;
      position_q   <= '0;
      sent_all_q   <= 1'b0;
      unreadable_q <= 1'b0;
    end
    if (ends) offset_q <= offset_q + 32'd64;
    if (state_q == Nothing) begin
      sent_all_q  <= 1'b1;
      wqe_tkeep_o <= '0;
      wqe_tlast_o <= 1'b1;
    end
    if (forwards) begin
      position_q  <= position_q + 6'd1;
      size_q      <= size;
      sent_all_q  <= sends_last;
      wqe_tdata_o <= segment;
      wqe_tkeep_o <= '1;
      wqe_tlast_o <= sends_last;
      if (is_first) misfit_q <= !fits;
      if (!is_db_q && read_failed) unreadable_q <= 1'b1;
    end
  end

  //////////////
  // Decoding //
  //////////////

  sge_t        sge;
  request_t    request;
  wqe_status_e decoded;

  wqe_decoder u_decoder (
    .clk_i,
    .family_i,
    .service_i (ctx_q.shape.service),
    .signed_i  (ctx_q.shape.signed_wqes),
    .take_i    (forwards),
    .position_i(position_q),
    .segment_i (segment),
    .sge_o     (sge),
    .request_o (request),
    .status_o  (decoded)
  );

  assign wqe_status_o = unreadable_q ? WqeUnreadable : misfit_q ? WqeMalformed : decoded;
  assign {wqe_sge_o, wqe_sge_inline_o, wqe_sge_address_o, wqe_sge_key_o, wqe_sge_length_o} = sge;
  assign {wqe_opcode_o, wqe_signaled_o, wqe_solicited_o, wqe_fence_o, wqe_immediate_o,
          wqe_remote_srq_o, wqe_remote_qpn_o, wqe_qkey_o, wqe_remote_address_o, wqe_remote_key_o,
          wqe_swap_or_add_o, wqe_compare_o} = request;

  `HCASIM_ASSERT(NoJobWithCfg, !(take_cfg && take_job), "a job came with a register write")
  `HCASIM_ASSERT(WholeRegisters, take_cfg |-> cfg_wstrb_i == '1, "part of a register was written")
  `HCASIM_ASSERT(QueueInTable, take_job |-> queue >> LogQueues == '0, "no such queue")

endmodule
