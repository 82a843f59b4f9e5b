`include "hcasim_assert.svh"

// The cqe_writer slot: completions in, DMA writes and events out.
//
// It does one job at a time. Taking the job reads the CQ's context from RAM, the next cycle decides
// and writes the context back, and the entry then leaves in beats of 32 bytes, ahead of its event.
module cqe_writer
  import hcasim_pkg::*;
#(
  parameter int unsigned LogCqs = 12
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic         family_i,
  output logic [15:0]  features_o,
  output logic         idle_o,

  // AXI4-Lite, write only: the cq_config_t of CQ n is at address 4n.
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

  input  logic         cpl_valid_i,
  output logic         cpl_ready_o,
  input  logic [23:0]  cpl_cq_i,
  input  logic [23:0]  cpl_consumer_i,
  input  logic [2:0]   cpl_kind_i,
  input  logic [23:0]  cpl_qpn_i,
  input  logic [23:0]  cpl_user_index_i,
  input  logic [15:0]  cpl_wqe_index_i,
  input  logic [7:0]   cpl_wqe_opcode_i,
  input  logic         cpl_solicited_i,
  input  logic [31:0]  cpl_byte_count_i,
  input  logic [31:0]  cpl_immediate_i,
  input  logic [7:0]   cpl_syndrome_i,
  input  logic [7:0]   cpl_vendor_error_i,
  input  logic [7:0]   cpl_hardware_error_i,
  input  logic [3:0]   cpl_hardware_error_type_i,
  input  logic         cpl_xrc_i,
  input  logic [23:0]  cpl_srqn_i,
  input  logic         cpl_ethernet_i,
  input  logic [1:0]   cpl_network_i,
  input  logic [3:0]   cpl_sl_i,
  input  logic [6:0]   cpl_path_bits_i,
  input  logic [15:0]  cpl_slid_i,
  input  logic         cpl_vlan_present_i,
  input  logic [15:0]  cpl_vlan_tag_i,
  input  logic [23:0]  cpl_source_qpn_i,
  input  logic [47:0]  cpl_smac_i,
  input  logic         cpl_frame_i,
  input  logic [1:0]   cpl_l3_i,
  input  logic [2:0]   cpl_l4_i,
  input  logic         cpl_l3_ok_i,
  input  logic         cpl_l4_ok_i,
  input  logic         cpl_fragment_i,
  input  logic         cpl_vlan_stripped_i,
  input  logic [15:0]  cpl_l3_sum_i,
  input  logic [15:0]  cpl_l4_sum_i,
  input  logic [23:0]  cpl_flow_tag_i,
  input  logic [63:0]  cpl_timestamp_i,
  input  logic [6:0]   cpl_scattered_i,
  input  logic [511:0] cpl_payload_i,

  input  logic         arm_valid_i,
  output logic         arm_ready_o,
  input  logic [23:0]  arm_cq_i,
  input  logic [23:0]  arm_consumer_i,
  input  logic [1:0]   arm_sequence_i,
  input  logic         arm_solicited_i,

  // AXI4-Stream: a packet is one ring entry; tdest is the CQ, tuser the beat's offset in the ring.
  output logic         dma_tvalid_o,
  input  logic         dma_tready_i,
  output logic [255:0] dma_tdata_o,
  output logic [31:0]  dma_tkeep_o,
  output logic         dma_tlast_o,
  output logic [23:0]  dma_tdest_o,
  output logic [31:0]  dma_tuser_o,

  output logic         evt_valid_o,
  input  logic         evt_ready_i,
  output logic [23:0]  evt_cq_o,
  output logic         evt_overrun_o
);

  typedef enum logic [2:0] {
    Idle,
    Configure,
    Respond,
    Arm,
    Complete,
    Write,
    Notify,
    Overrun
  } state_e;

  typedef enum logic [1:0] {
    Unarmed,
    ArmedNext,
    ArmedSolicited
  } arming_e;

  typedef struct packed {
    logic        ignore_overrun;
    logic        timestamps;
    logic [2:0]  log_entry_bytes;
    logic [4:0]  log_entries;
    arming_e     arming;
    logic [1:0]  sequence_number;
    logic        fired;            // An event has answered fired_sequence.
    logic [1:0]  fired_sequence;
    logic        any_solicited;
    logic [31:0] after_solicited;  // The producer index after the last solicited entry.
    logic [31:0] producer;
  } context_t;

  localparam features_t Features = '{compression: 1'b0, blueflame: 1'b0, reserved: '0, default: '1};

  state_e state_q, state_d;

  assign features_o = Features;
  assign idle_o     = state_q == Idle;

  //////////////////
  // Taking a job //
  //////////////////

  logic take_cfg, take_arm, take_cpl;

  assign take_cfg      = idle_o && cfg_awvalid_i && cfg_wvalid_i;
  assign cfg_awready_o = take_cfg;
  assign cfg_wready_o  = take_cfg;
  assign arm_ready_o   = idle_o && !take_cfg;
  assign take_arm      = arm_valid_i && arm_ready_o;
  assign cpl_ready_o   = arm_ready_o && !arm_valid_i;
  assign take_cpl      = cpl_valid_i && cpl_ready_o;

  logic [23:0] cq, cq_q;
  assign cq = take_cfg ? cfg_awaddr_i[25:2] : take_arm ? arm_cq_i : cpl_cq_i;

  // verilator lint_off UNUSEDSIGNAL
  cq_config_t   config_q;  // Has reserved bits.
  // verilator lint_on UNUSEDSIGNAL
  logic         config_bad_q;
  logic [23:0]  consumer_q;
  logic [1:0]   arm_sequence_q;
  logic         arm_solicited_q;
  completion_t  cpl_q;
  logic [511:0] payload_q;

  always_ff @(posedge clk_i) begin
    if (idle_o) cq_q <= cq;
    if (take_cfg) begin
      config_q     <= cfg_wdata_i;
      config_bad_q <= cfg_awaddr_i >= 4 << LogCqs || cfg_wstrb_i != '1;
    end
    if (take_arm) begin
      consumer_q      <= arm_consumer_i;
      arm_sequence_q  <= arm_sequence_i;
      arm_solicited_q <= arm_solicited_i;
    end
    if (take_cpl) begin
      consumer_q <= cpl_consumer_i;
      payload_q  <= cpl_payload_i;
      cpl_q      <= '{
        kind:                completion_kind_e'(cpl_kind_i),
        qpn:                 cpl_qpn_i,
        user_index:          cpl_user_index_i,
        wqe_index:           cpl_wqe_index_i,
        wqe_opcode:          cpl_wqe_opcode_i,
        solicited:           cpl_solicited_i,
        byte_count:          cpl_byte_count_i,
        immediate:           cpl_immediate_i,
        syndrome:            cpl_syndrome_i,
        vendor_error:        cpl_vendor_error_i,
        hardware_error:      cpl_hardware_error_i,
        hardware_error_type: cpl_hardware_error_type_i,
        xrc:                 cpl_xrc_i,
        srqn:                cpl_srqn_i,
        timestamp:           cpl_timestamp_i,
        scattered:           cpl_scattered_i,
        frame: '{
          valid:         cpl_frame_i,
          l3:            l3_e'(cpl_l3_i),
          l4:            l4_e'(cpl_l4_i),
          l3_ok:         cpl_l3_ok_i,
          l4_ok:         cpl_l4_ok_i,
          fragment:      cpl_fragment_i,
          vlan_stripped: cpl_vlan_stripped_i,
          l3_sum:        cpl_l3_sum_i,
          l4_sum:        cpl_l4_sum_i,
          flow_tag:      cpl_flow_tag_i
        },
        origin: '{
          ethernet:     cpl_ethernet_i,
          network:      network_e'(cpl_network_i),
          sl:           cpl_sl_i,
          path_bits:    cpl_path_bits_i,
          slid:         cpl_slid_i,
          vlan_present: cpl_vlan_present_i,
          vlan_tag:     cpl_vlan_tag_i,
          qpn:          cpl_source_qpn_i,
          smac:         cpl_smac_i
        }
      };
    end
  end

  //////////////////////
  // The CQ's context //
  //////////////////////

  context_t contexts[2**LogCqs];
  context_t ctx_q, ctx_d;  // As the job found it, and as it leaves it.
  logic     store, full, fire, fire_q;

  always_ff @(posedge clk_i) begin
    if (take_cfg || take_arm || take_cpl) ctx_q <= contexts[cq[LogCqs-1:0]];
    if (store) begin
      contexts[cq_q[LogCqs-1:0]] <= ctx_d;
      fire_q                     <= fire;
    end
  end

  logic [23:0] unpolled;
  logic        solicited, solicited_unpolled;

  assign unpolled           = ctx_q.producer[23:0] - consumer_q;
  assign full               = !ctx_q.ignore_overrun && unpolled >> ctx_q.log_entries != '0;
  assign solicited          = cpl_q.solicited || cpl_q.syndrome != '0;
  assign solicited_unpolled = ctx_q.any_solicited &&
                              ctx_q.producer - ctx_q.after_solicited < 32'(unpolled);

  always_comb begin
    ctx_d = ctx_q;
    store = 1'b0;
    fire  = 1'b0;

    case (state_q)
      Configure: begin
        store = !config_bad_q;
        // The producer index and the arming outlast a resize.
        if (config_q.command != CqResize) ctx_d = '0;
        ctx_d.ignore_overrun  = config_q.ignore_overrun;
        ctx_d.timestamps      = config_q.timestamps;
        ctx_d.log_entry_bytes = config_q.log_entry_bytes;
        ctx_d.log_entries     = config_q.log_entries;
      end

      // Ignored while software has yet to take the event that answered this sequence number.
      Arm: if (!ctx_q.fired || ctx_q.fired_sequence != arm_sequence_q) begin
        store                 = 1'b1;
        ctx_d.sequence_number = arm_sequence_q;
        ctx_d.arming = arm_solicited_q && ctx_q.arming != ArmedNext ? ArmedSolicited : ArmedNext;
        // What software had not polled counts, or an event could slip in before the doorbell.
        fire = ctx_d.arming == ArmedNext ? unpolled != '0 : solicited_unpolled;
      end

      Complete: if (!full) begin
        store          = 1'b1;
        ctx_d.producer = ctx_q.producer + 32'd1;
        if (cpl_q.kind != CplResize) begin
          fire = ctx_q.arming == ArmedNext || (ctx_q.arming == ArmedSolicited && solicited);
          if (solicited) begin
            ctx_d.any_solicited   = 1'b1;
            ctx_d.after_solicited = ctx_d.producer;
          end
        end
      end

      default: ;
    endcase

    if (fire) begin
      ctx_d.arming         = Unarmed;
      ctx_d.fired          = 1'b1;
      ctx_d.fired_sequence = ctx_d.sequence_number;
    end
  end

  ///////////////
  // The entry //
  ///////////////

  logic owner;
  assign owner = ctx_q.producer[ctx_q.log_entries];

  logic [255:0]      mlx4_cqe;
  logic [3:0][255:0] mlx5_entry;

  mlx4_cqe_encoder u_mlx4 (
    .cpl_i       (cpl_q),
    .owner_i     (owner),
    .timestamps_i(ctx_q.timestamps),
    .cqe_o       (mlx4_cqe)
  );

  mlx5_cqe_encoder u_mlx5 (
    .cpl_i     (cpl_q),
    .payload_i (payload_q),
    .owner_i   (owner),
    .position_i(ctx_q.producer[7:0]),
    .entry_o   (mlx5_entry)
  );

  // Beats go in the order of their addresses, so the owner bit, in the last byte, arrives last.
  logic [1:0]  beat_q, last_beat, quarter;
  logic [31:0] position;

  assign last_beat = 2'((1 << (ctx_q.log_entry_bytes - 3'd5)) - 1);
  assign quarter   = beat_q | ~last_beat;  // An entry under 128 bytes is the end of a whole one.
  assign position  = ctx_q.producer & ~('1 << ctx_q.log_entries);

  assign dma_tvalid_o = state_q == Write;
  assign dma_tdata_o  = family_i == Mlx5 ? mlx5_entry[quarter] : quarter == '1 ? mlx4_cqe : '0;
  assign dma_tkeep_o  = '1;
  assign dma_tlast_o  = beat_q == last_beat;
  assign dma_tdest_o  = cq_q;
  assign dma_tuser_o  = position << ctx_q.log_entry_bytes | 32'({beat_q, 5'b0});

  /////////////
  // Control //
  /////////////

  assign cfg_bvalid_o  = state_q == Respond;
  assign cfg_bresp_o   = config_bad_q ? AxiSlvErr : AxiOkay;
  assign evt_valid_o   = state_q inside {Notify, Overrun};
  assign evt_cq_o      = cq_q;
  assign evt_overrun_o = state_q == Overrun;

  always_comb begin
    state_d = state_q;
    unique case (state_q)
      Idle:            state_d = take_cfg ? Configure : take_arm ? Arm : take_cpl ? Complete : Idle;
      Configure:       state_d = Respond;
      Respond:         if (cfg_bready_i) state_d = Idle;
      Arm:             state_d = fire ? Notify : Idle;
      Complete:        state_d = full ? Overrun : Write;
      Write:           if (dma_tready_i && dma_tlast_o) state_d = fire_q ? Notify : Idle;
      Notify, Overrun: if (evt_ready_i) state_d = Idle;
    endcase
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      state_q <= Idle;
      beat_q  <= '0;
    end else begin
      state_q <= state_d;
      if (dma_tvalid_o && dma_tready_i) beat_q <= dma_tlast_o ? '0 : beat_q + 2'd1;
    end
  end

  `HCASIM_ASSERT(OneJobAtATime, $onehot0({take_cfg, take_arm, take_cpl}), "two jobs were taken")
  `HCASIM_ASSERT(CqInTable, take_arm || take_cpl |-> cq >> LogCqs == '0, "no such CQ")
  `HCASIM_ASSERT(EntryHoldsCqe,
                 dma_tvalid_o |-> ctx_q.log_entry_bytes >= (family_i == Mlx5 ? 3'd6 : 3'd5),
                 "the entry is smaller than a CQE")
  `HCASIM_ASSERT(PayloadFits, dma_tvalid_o && cpl_q.scattered > 7'd32 |-> last_beat == '1,
                 "more than 32 bytes of payload need a 128-byte entry")
  `HCASIM_ASSERT(BeatsStartAtZero, !dma_tvalid_o |-> beat_q == '0, "an entry was cut short")

endmodule
