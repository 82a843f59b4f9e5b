// The context of each CQ, in a RAM, and the rules by which a job changes it: the producer index,
// the overrun check and arming. A job reads its CQ, and gives one command in a later cycle.
module cq_bookkeeper
  import hcasim_pkg::*;
#(
  parameter int unsigned LogCqs = 12
) (
  input  logic              clk_i,

  input  logic              read_i,
  input  logic [LogCqs-1:0] read_cq_i,
  input  logic [23:0]       consumer_i,
  input  logic [6:0]        held_i,      // Completions that have no entry yet.

  // The CQ as it was read. These hold until the next read.
  output cq_shape_t         shape_o,
  output logic [31:0]       producer_o,
  output logic              full_o,

  input  logic              configure_i,
  input  logic              resize_i,
  input  cq_shape_t         shape_i,

  input  logic              arm_i,
  input  logic [1:0]        arm_sequence_i,
  input  logic              arm_solicited_i,

  input  logic              produce_i,
  input  logic [6:0]        entries_i,
  input  logic              silent_i,    // The entry is for no completion.
  input  logic              solicited_i,

  output logic              fire_o       // The command calls for a completion event.
);

  typedef enum logic [1:0] {
    Unarmed,
    ArmedNext,
    ArmedSolicited
  } arming_e;

  typedef struct packed {
    cq_shape_t   shape;
    arming_e     arming;
    logic [1:0]  sequence_number;
    logic        fired;            // An event has answered fired_sequence.
    logic [1:0]  fired_sequence;
    logic        any_solicited;
    logic [31:0] after_solicited;  // The producer index after the last solicited entry.
    logic [31:0] notified;         // The producer index at the last event.
    logic [31:0] producer;
  } context_t;

  context_t          contexts[2**LogCqs];
  context_t          ctx_q, ctx_d;
  logic [LogCqs-1:0] cq_q;

  always_ff @(posedge clk_i) begin
    if (read_i) begin
      cq_q  <= read_cq_i;
      ctx_q <= contexts[read_cq_i];
    end
    if (configure_i || arm_i || produce_i) contexts[cq_q] <= ctx_d;
  end

  logic [23:0] unpolled;
  logic [31:0] since_event, unseen;
  logic        solicited_unseen;

  assign shape_o    = ctx_q.shape;
  assign producer_o = ctx_q.producer;
  assign unpolled   = ctx_q.producer[23:0] - consumer_i;
  assign full_o     = !shape_o.ignore_overrun &&
                      (unpolled + 24'(held_i)) >> shape_o.log_entries != '0;

  assign since_event      = ctx_q.producer - ctx_q.notified;
  assign unseen           = since_event < 32'(unpolled) ? since_event : 32'(unpolled);
  assign solicited_unseen = ctx_q.any_solicited && ctx_q.producer - ctx_q.after_solicited < unseen;

  always_comb begin
    ctx_d  = ctx_q;
    fire_o = 1'b0;

    if (configure_i) begin
      // The producer index and the arming outlast a resize.
      if (!resize_i) ctx_d = '0;
      ctx_d.shape = shape_i;
    end

    // An arm is ignored while software has yet to take the event that answered its sequence number.
    if (arm_i && !(ctx_q.fired && ctx_q.fired_sequence == arm_sequence_i)) begin
      ctx_d.sequence_number = arm_sequence_i;
      ctx_d.arming = arm_solicited_i && ctx_q.arming != ArmedNext ? ArmedSolicited : ArmedNext;
      // What software has not seen counts, or an event could slip in before the doorbell.
      fire_o = ctx_d.arming == ArmedNext ? unseen != '0 : solicited_unseen;
    end

    if (produce_i) begin
      ctx_d.producer = ctx_q.producer + 32'(entries_i);
      if (!silent_i) begin
        fire_o = ctx_q.arming == ArmedNext || (ctx_q.arming == ArmedSolicited && solicited_i);
        if (solicited_i) begin
          ctx_d.any_solicited   = 1'b1;
          ctx_d.after_solicited = ctx_d.producer;
        end
      end
    end

    if (fire_o) begin
      ctx_d.arming         = Unarmed;
      ctx_d.fired          = 1'b1;
      ctx_d.notified       = ctx_d.producer;
      ctx_d.fired_sequence = ctx_d.sequence_number;
    end
  end

endmodule
