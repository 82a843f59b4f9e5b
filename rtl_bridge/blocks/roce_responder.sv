`include "hcasim_assert.svh"

// For the peer slot: a NIC that answers the RDMA WRITEs and READs of reliable connections, over
// RoCE v1 and v2. It works on one request at a time. roce_responder.yaml is its mapping.
module roce_responder
  import hcasim_roce_pkg::*;
#(
  parameter int unsigned DataBytes   = 8,
  parameter int unsigned Connections = 16,
  parameter int unsigned Regions     = 16
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,
  output logic                   idle_o,

  // AXI4-Lite, write only.
  input  logic                   cfg_awvalid_i,
  output logic                   cfg_awready_o,
  input  logic [31:0]            cfg_awaddr_i,
  input  logic                   cfg_wvalid_i,
  output logic                   cfg_wready_o,
  input  logic [31:0]            cfg_wdata_i,
  // verilator lint_off UNUSEDSIGNAL
  input  logic [3:0]             cfg_wstrb_i,
  // verilator lint_on UNUSEDSIGNAL
  output logic                   cfg_bvalid_o,
  input  logic                   cfg_bready_i,
  output logic [1:0]             cfg_bresp_o,

  // From the wire.
  input  logic                   rx_tvalid_i,
  output logic                   rx_tready_o,
  input  logic [8*DataBytes-1:0] rx_tdata_i,
  input  logic [DataBytes-1:0]   rx_tkeep_i,
  input  logic                   rx_tlast_i,

  // To the wire.
  output logic                   tx_tvalid_o,
  input  logic                   tx_tready_i,
  output logic [8*DataBytes-1:0] tx_tdata_o,
  output logic [DataBytes-1:0]   tx_tkeep_o,
  output logic                   tx_tlast_o,

  // AXI4, to the host's memory.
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

  typedef enum logic [2:0] {
    Receive,
    Judge,
    Store,
    Fetch,
    Reply
  } state_e;

  typedef enum logic [7:0] {
    OpWriteFirst  = 8'h06,
    OpWriteMiddle = 8'h07,
    OpWriteLast   = 8'h08,
    OpWriteOnly   = 8'h0a,
    OpRead        = 8'h0c,
    OpReadFirst   = 8'h0d,
    OpReadMiddle  = 8'h0e,
    OpReadLast    = 8'h0f,
    OpReadOnly    = 8'h10,
    OpAck         = 8'h11,
    OpAtomicAck   = 8'h12
  } opcode_e;

  typedef enum logic [7:0] {
    Ack               = 8'h1f,  // Without a credit count.
    NakSequence       = 8'h60,
    NakInvalidRequest = 8'h61,
    NakAccess         = 8'h62,
    NakOperation      = 8'h63
  } syndrome_e;

  // Laid out as a RETH.
  typedef struct packed {
    logic [63:0] address;
    logic [31:0] key;
    logic [31:0] length;
  } range_t;

  typedef struct packed {
    logic [23:0] expected_psn;
    logic [23:0] msn;
    logic        nak_sent;
    logic        writing;
  } progress_t;

  state_e state_q, state_d;

  /////////////////
  // The request //
  /////////////////

  headers_t    request;
  logic        take_beat, intact;
  logic [31:0] unused_icrc;

  assign rx_tready_o = state_q == Receive;
  assign take_beat   = rx_tvalid_i && rx_tready_o;

  roce_monitor #(.DataBytes(DataBytes)) u_request (
    .clk_i,
    .rst_ni,
    .beat_i     (take_beat),
    .data_i     (rx_tdata_i),
    .keep_i     (rx_tkeep_i),
    .last_i     (rx_tlast_i),
    .headers_o  (request),
    .icrc_o     (unused_icrc),
    .icrc_good_o(intact)
  );

  logic        is_request, is_read, is_write, is_first, is_last;
  logic [15:0] header_bytes, payload_bytes;  // The first from the network header on.

  assign is_request    = request.bth.opcode[7:5] == '0 &&
                         (request.bth.opcode < OpReadFirst || request.bth.opcode > OpAtomicAck);
  assign is_read       = request.bth.opcode == OpRead;
  assign is_first      = request.bth.opcode inside {OpWriteFirst, OpWriteOnly, OpRead};
  assign is_last       = request.bth.opcode inside {OpWriteLast, OpWriteOnly, OpRead};
  assign is_write      = request.bth.opcode inside {OpWriteFirst, OpWriteMiddle, OpWriteLast,
                                                    OpWriteOnly};
  assign header_bytes  = bth_offset(request) + (is_first ? 16'd28 : 16'd12);
  assign payload_bytes = network_length(request) - header_bytes - 16'(request.bth.pad) - 16'd4;

  ////////////////////
  // Its connection //
  ////////////////////

  logic [$clog2(Connections)-1:0] slot, new_slot;
  logic [23:0]                    remote_qpn, new_psn;
  logic [3:0]                     log_mtu;
  logic                           known, enabled, covered, connect, close;

  progress_t progress_q[Connections], progress;
  range_t    rests_q[Connections];  // What is left of each write in progress.
  range_t    range;

  assign progress = progress_q[slot];
  assign range    = is_first ? request.extension : rests_q[slot];

  responder_contexts #(.Connections(Connections), .Regions(Regions)) u_contexts (
    .may_change_i(state_q == Receive),
    .request_i   (request),
    .is_read_i   (is_read),
    .key_i       (range.key),
    .address_i   (range.address),
    .length_i    (range.length),
    .known_o     (known),
    .slot_o      (slot),
    .remote_qpn_o(remote_qpn),
    .log_mtu_o   (log_mtu),
    .enabled_o   (enabled),
    .covered_o   (covered),
    .close_i     (close),
    .connect_o   (connect),
    .new_slot_o  (new_slot),
    .new_psn_o   (new_psn),
    .*
  );

  /////////////////
  // The verdict //
  /////////////////

  logic [15:0] mtu;
  logic [23:0] ahead, psns;
  logic        is_ours, is_duplicate, is_next, is_early, is_repeated, fits, is_valid;
  state_e      next_state;
  syndrome_e   syndrome;

  assign mtu          = 16'd1 << log_mtu;
  assign psns         = is_read && range.length != '0 ? 24'((range.length - 1) >> log_mtu) + 24'd1
                                                      : 24'd1;
  assign ahead        = request.bth.psn - progress.expected_psn;
  assign is_ours      = intact && is_request && known;
  assign is_duplicate = ahead[23];
  assign is_next      = ahead == '0;
  assign is_early     = !is_duplicate && !is_next;
  assign is_repeated  = psns <= -ahead;  // Of a duplicate: it takes no new PSN.
  assign fits         = is_read ? payload_bytes == '0 :
                        is_last ? payload_bytes <= mtu && 32'(payload_bytes) == range.length
                                : payload_bytes == mtu && 32'(payload_bytes) < range.length;
  assign is_valid     = (is_read || is_write) && is_first != progress.writing && fits && enabled;

  always_comb begin
    next_state = Reply;
    syndrome   = Ack;
    if (!is_ours) begin
      next_state = Receive;
    end else if (is_early) begin
      // One NAK for each gap.
      if (progress.nak_sent) next_state = Receive;
      syndrome = NakSequence;
    end else if (is_duplicate && !is_read) begin
      if (!request.bth.ack_request) next_state = Receive;
    end else if (is_duplicate && !(enabled && is_repeated)) begin
      next_state = Receive;  // This read has not been asked for before.
    end else if (is_next && !is_valid) begin
      syndrome = NakInvalidRequest;
    end else if (range.length != '0 && !covered) begin
      syndrome = NakAccess;
    end else begin
      next_state = is_read ? Fetch : Store;
    end
  end

  /////////////////////////
  // Payload and replies //
  /////////////////////////

  // The reply to come. `address_q` and `left_q` are the part of a read that is not sent yet.
  syndrome_e   syndrome_q;
  logic [23:0] psn_q;
  logic [63:0] address_q;
  logic [31:0] left_q;
  logic        first_reply_q;

  logic                   moved, failed, sent, has_data, last_reply;
  logic [12:0]            reply_bytes, reply_at;
  logic [8*DataBytes-1:0] reply_data;
  opcode_e                reply_opcode;

  assign has_data     = is_read && syndrome_q == Ack;
  assign last_reply   = left_q <= 32'(mtu);
  assign reply_bytes  = !has_data ? '0 : last_reply ? 13'(left_q) : 13'(mtu);
  assign reply_opcode = !has_data ? OpAck : first_reply_q ? (last_reply ? OpReadOnly : OpReadFirst)
                                                          : (last_reply ? OpReadLast : OpReadMiddle);

  responder_dma #(.DataBytes(DataBytes)) u_dma (
    .beat_i      (take_beat),
    .last_beat_i (rx_tlast_i),
    .data_i      (rx_tdata_i),
    .store_i     (state_q == Store),
    .fetch_i     (state_q == Fetch),
    .address_i   (address_q),
    .bytes_i     (is_read ? reply_bytes : 13'(payload_bytes)),
    .payload_at_i(13'(network_offset(request) + header_bytes)),
    .done_o      (moved),
    .failed_o    (failed),
    .fetched_at_i(reply_at),
    .fetched_o   (reply_data),
    .*
  );

  responder_framer #(.DataBytes(DataBytes)) u_framer (
    .send_i      (state_q == Reply),
    .request_i   (request),
    .opcode_i    (reply_opcode),
    .qpn_i       (remote_qpn),
    .psn_i       (psn_q),
    .has_aeth_i  (reply_opcode != OpReadMiddle),
    .aeth_i      ({syndrome_q, progress.msn}),
    .bytes_i     (reply_bytes),
    .payload_at_o(reply_at),
    .payload_i   (reply_data),
    .done_o      (sent),
    .*
  );

  always_ff @(posedge clk_i) begin
    if (state_q == Judge) begin
      syndrome_q    <= syndrome;
      psn_q         <= is_early ? progress.expected_psn : request.bth.psn;
      address_q     <= range.address;
      left_q        <= range.length;
      first_reply_q <= 1'b1;
    end
    if (moved && failed) syndrome_q <= NakOperation;
    if (sent) begin
      psn_q         <= psn_q + 24'd1;
      address_q     <= address_q + 64'(mtu);
      left_q        <= left_q - 32'(mtu);
      first_reply_q <= 1'b0;
    end
  end

  /////////////
  // Control //
  /////////////

  logic advance;

  // A read counts once it has passed the checks, and a write once its payload is in memory.
  assign advance = state_q == Judge ? next_state == Fetch && is_next
                                    : state_q == Store && moved && !failed;
  assign close   = sent && syndrome_q > NakSequence;

  always_ff @(posedge clk_i) begin
    if (connect) progress_q[new_slot] <= '{expected_psn: new_psn, default: '0};
    if (state_q == Judge && is_ours && is_early) progress_q[slot].nak_sent <= 1'b1;
    if (advance) begin
      progress_q[slot] <= '{progress.expected_psn + psns, progress.msn + 24'(is_last), 1'b0,
                            !is_last};
      rests_q[slot]    <= '{range.address + 64'(mtu), range.key, range.length - 32'(mtu)};
    end
  end

  always_comb begin
    state_d = state_q;
    unique case (state_q)
      Receive: if (take_beat && rx_tlast_i) state_d = Judge;
      Judge:   state_d = next_state;
      Store:   if (moved) state_d = failed || request.bth.ack_request ? Reply : Receive;
      Fetch:   if (moved) state_d = Reply;
      default: if (sent) state_d = has_data && !last_reply ? Fetch : Receive;
    endcase
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) state_q <= Receive;
    else state_q <= state_d;
  end

  assign idle_o = state_q == Receive && !cfg_bvalid_o;

  `HCASIM_ASSERT(OnlyLastBeatIsShort, take_beat && !rx_tlast_i |-> rx_tkeep_i == '1,
                 "a frame has a gap")

endmodule
