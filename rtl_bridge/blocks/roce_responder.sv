`include "hcasim_assert.svh"

// For the port slot: the far end of the adapter's reliable connections, in place of the wire.
//
// It acknowledges RDMA WRITEs of one packet whose ICRC, PSN and length are right. It has no memory:
// it checks no key and keeps no payload. Any other request gets a NAK.
module roce_responder
  import hcasim_pkg::*;
  import hcasim_roce_pkg::*;
#(
  parameter int unsigned DataBytes   = 8,
  parameter int unsigned Connections = 16
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,
  output logic                   idle_o,

  // AXI4-Lite, write only: what the two ends of a connection tell each other beforehand.
  input  logic                   cfg_awvalid_i,
  output logic                   cfg_awready_o,
  input  logic [31:0]            cfg_awaddr_i,
  input  logic                   cfg_wvalid_i,
  output logic                   cfg_wready_o,
  input  logic [31:0]            cfg_wdata_i,
  input  logic [3:0]             cfg_wstrb_i,
  output logic                   cfg_bvalid_o,
  input  logic                   cfg_bready_i,
  output logic [1:0]             cfg_bresp_o,

  // From the adapter.
  input  logic                   tx_in_tvalid_i,
  output logic                   tx_in_tready_o,
  input  logic [8*DataBytes-1:0] tx_in_tdata_i,
  input  logic [DataBytes-1:0]   tx_in_tkeep_i,
  input  logic                   tx_in_tlast_i,

  // To the wire.
  output logic                   tx_out_tvalid_o,
  input  logic                   tx_out_tready_i,
  output logic [8*DataBytes-1:0] tx_out_tdata_o,
  output logic [DataBytes-1:0]   tx_out_tkeep_o,
  output logic                   tx_out_tlast_o,
  output logic                   tx_out_tuser_o,

  // From the wire.
  input  logic                   rx_in_tvalid_i,
  output logic                   rx_in_tready_o,
  input  logic [8*DataBytes-1:0] rx_in_tdata_i,
  input  logic [DataBytes-1:0]   rx_in_tkeep_i,
  input  logic                   rx_in_tlast_i,

  // To the adapter.
  output logic                   rx_out_tvalid_o,
  input  logic                   rx_out_tready_i,
  output logic [8*DataBytes-1:0] rx_out_tdata_o,
  output logic [DataBytes-1:0]   rx_out_tkeep_o,
  output logic                   rx_out_tlast_o,
  output logic                   rx_out_tuser_o
);

  typedef enum logic [1:0] {
    Receive,
    Judge,
    Sum,    // The reply passes a monitor once, for its ICRC.
    Send
  } state_e;

  typedef enum logic [7:0] {
    Ack               = 8'h1f,  // Without a credit count.
    NakSequence       = 8'h60,
    NakInvalidRequest = 8'h61
  } syndrome_e;

  typedef struct packed {
    logic [23:0] requester_qpn;
    logic [23:0] expected_psn;
    logic [23:0] msn;
  } connection_t;

  typedef logic [$clog2(Connections)-1:0] slot_t;

  localparam logic [31:0] RegRequesterQpn = 32'h0;
  localparam logic [31:0] RegFirstPsn = 32'h4;
  localparam logic [31:0] RegOwnQpn = 32'h8;  // Written last.

  localparam logic [7:0] OpWriteOnly = 8'h0a;
  localparam logic [7:0] OpAcknowledge = 8'h11;
  // From the BTH to the ICRC, without payload.
  localparam logic [15:0] WriteBytes = 16'd32;
  localparam logic [15:0] AckBytes = 16'd20;

  state_e state_q, state_d;

  /////////////////
  // The request //
  /////////////////

  headers_t    request;
  logic        request_intact;
  logic [31:0] unused_icrc;

  assign tx_in_tready_o = state_q == Receive;

  roce_monitor #(.DataBytes(DataBytes)) u_request (
    .clk_i,
    .rst_ni,
    .beat_i     (tx_in_tvalid_i && tx_in_tready_o),
    .data_i     (tx_in_tdata_i),
    .keep_i     (tx_in_tkeep_i),
    .last_i     (tx_in_tlast_i),
    .headers_o  (request),
    .icrc_o     (unused_icrc),
    .icrc_good_o(request_intact)
  );

  /////////////////
  // Connections //
  /////////////////

  connection_t            connections_q[Connections];
  logic [23:0]            qpns_q[Connections];
  logic [Connections-1:0] open_q;
  logic [23:0]            new_requester_qpn_q, new_psn_q, wanted_qpn;
  logic                   take_cfg, connect, known, vacant;
  slot_t                  slot;

  assign take_cfg      = cfg_awvalid_i && cfg_wvalid_i && !cfg_bvalid_o && state_q == Receive;
  assign cfg_awready_o = take_cfg;
  assign cfg_wready_o  = take_cfg;
  assign connect       = take_cfg && cfg_awaddr_i == RegOwnQpn;
  assign wanted_qpn    = connect ? cfg_wdata_i[23:0] : request.bth.qpn;

  // The connection with this number, or else a place for it.
  always_comb begin
    slot   = '0;
    known  = 1'b0;
    vacant = open_q != '1;
    for (int i = 0; i < Connections; i++) begin
      if (open_q[i] ? qpns_q[i] == wanted_qpn : !known) begin
        slot  = slot_t'(i);
        known = open_q[i];
      end
    end
  end

  /////////////////
  // The verdict //
  /////////////////

  connection_t connection;
  logic [23:0] ahead;
  logic [15:0] payload_bytes;
  logic        answer, is_write, accept;
  syndrome_e   syndrome;

  assign connection    = connections_q[slot];
  assign ahead         = request.bth.psn - connection.expected_psn;
  assign payload_bytes = network_length(request) - bth_offset(request) - WriteBytes -
                         16'(request.bth.pad);
  assign is_write      = request.bth.opcode == OpWriteOnly &&
                         request.extension[31:0] == 32'(payload_bytes);
  assign answer        = state_q == Judge && request_intact && known;
  assign accept        = answer && ahead == '0 && is_write;
  // A PSN that lies behind is a duplicate, whose acknowledgement was lost.
  assign syndrome      = accept || ahead[23] ? Ack : ahead == '0 ? NakInvalidRequest : NakSequence;

  always_ff @(posedge clk_i) begin
    if (take_cfg) begin
      if (cfg_awaddr_i == RegRequesterQpn) new_requester_qpn_q <= cfg_wdata_i[23:0];
      if (cfg_awaddr_i == RegFirstPsn) new_psn_q <= cfg_wdata_i[23:0];
      cfg_bresp_o <= cfg_wstrb_i != '1 || (connect && !known && !vacant) ? AxiSlvErr : AxiOkay;
    end
    if (connect && (known || vacant)) begin
      qpns_q[slot]        <= wanted_qpn;
      connections_q[slot] <= '{new_requester_qpn_q, new_psn_q, '0};
    end else if (accept) begin
      connections_q[slot].expected_psn <= connection.expected_psn + 24'd1;
      connections_q[slot].msn          <= connection.msn + 24'd1;
    end
  end

  ///////////////
  // The reply //
  ///////////////

  function automatic logic [15:0] ipv4_checksum(logic [9:0][15:0] words);
    logic [19:0] sum = '0;
    for (int i = 0; i < 10; i++) sum += 20'(words[i]);
    sum = 20'(sum[15:0]) + 20'(sum[19:16]);
    return ~(sum[15:0] + 16'(sum[16]));
  endfunction

  // The request's headers, turned round.
  headers_t reply;
  always_comb begin
    reply                  = request;
    reply.destination      = request.source;
    reply.source           = request.destination;
    reply.ipv4.destination = request.ipv4.source;
    reply.ipv4.source      = request.ipv4.destination;
    reply.ipv4.length      = bth_offset(request) + AckBytes;
    reply.ipv4.checksum    = '0;
    reply.ipv4.checksum    = ipv4_checksum(reply.ipv4);
    reply.ipv6.destination = request.ipv6.source;
    reply.ipv6.source      = request.ipv6.destination;
    reply.ipv6.length      = bth_offset(request) + AckBytes - 16'd40;
    reply.udp.length       = AckBytes + 16'd8;
    reply.udp.checksum     = '0;
    reply.bth              = '0;
    reply.bth.opcode       = OpAcknowledge;
    reply.bth.pkey         = request.bth.pkey;
    reply.bth.qpn          = connection.requester_qpn;
    reply.bth.psn          = connection.expected_psn - 24'(ahead[23]);
    reply.extension        = {syndrome, connection.msn + 24'(accept), 96'h0};
  end

  octets_t     reply_q;
  logic [15:0] sent_q, icrc_at, size;
  logic [31:0] icrc;
  logic        step;

  assign icrc_at = network_offset(request) + bth_offset(request) + AckBytes - 16'd4;
  assign size    = state_q == Sum ? icrc_at : icrc_at + 16'd4;
  assign step    = state_q == Sum || (state_q == Send && rx_out_tready_i);

  always_comb begin
    for (int i = 0; i < DataBytes; i++) begin
      automatic logic [15:0] at = sent_q + 16'(i);
      rx_out_tkeep_o[i]      = at < size;
      rx_out_tdata_o[8*i+:8] = at < icrc_at ? reply_q[7'd95-at[6:0]] : icrc[8*2'(at-icrc_at)+:8];
    end
  end

  assign rx_out_tvalid_o = state_q == Send;
  assign rx_out_tlast_o  = sent_q + 16'(DataBytes) >= size;
  assign rx_out_tuser_o  = 1'b0;

  headers_t unused_headers;
  logic     unused_good;

  roce_monitor #(.DataBytes(DataBytes)) u_reply (
    .clk_i,
    .rst_ni,
    .beat_i     (state_q == Sum),
    .data_i     (rx_out_tdata_o),
    .keep_i     (rx_out_tkeep_o),
    .last_i     (rx_out_tlast_o),
    .headers_o  (unused_headers),
    .icrc_o     (icrc),
    .icrc_good_o(unused_good)
  );

  /////////////
  // Control //
  /////////////

  always_comb begin
    state_d = state_q;
    unique case (state_q)
      Receive: if (tx_in_tvalid_i && tx_in_tlast_i) state_d = Judge;
      Judge:   state_d = answer ? Sum : Receive;
      Sum:     if (rx_out_tlast_o) state_d = Send;
      Send:    if (rx_out_tlast_o && rx_out_tready_i) state_d = Receive;
    endcase
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      state_q      <= Receive;
      sent_q       <= '0;
      open_q       <= '0;
      cfg_bvalid_o <= 1'b0;
    end else begin
      state_q      <= state_d;
      cfg_bvalid_o <= take_cfg || (cfg_bvalid_o && !cfg_bready_i);
      if (step) sent_q <= rx_out_tlast_o ? '0 : sent_q + 16'(DataBytes);
      if (connect && vacant) open_q[slot] <= 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (answer) reply_q <= assemble(reply);
  end

  assign idle_o = state_q == Receive && !cfg_bvalid_o;

  // The wire is not used.
  assign {tx_out_tvalid_o, tx_out_tdata_o, tx_out_tkeep_o, tx_out_tlast_o, tx_out_tuser_o} = '0;
  assign rx_in_tready_o = 1'b1;

  logic unused_inputs;
  assign unused_inputs = ^{tx_out_tready_i, rx_in_tvalid_i, rx_in_tdata_i, rx_in_tkeep_i,
                           rx_in_tlast_i, cfg_wdata_i[31:24]};

  `HCASIM_ASSERT(OnlyReliableConnections,
                 state_q == Judge |-> is_roce(request) && request.bth.opcode[7:5] == '0,
                 "this responder lacks UC, UD, XRC and raw Ethernet")
  `HCASIM_ASSERT(OnlyLastBeatIsShort, rx_out_tvalid_o && !rx_out_tlast_o |-> rx_out_tkeep_o == '1,
                 "the reply has a gap")

`ifndef SYNTHESIS
  OnlySinglePacketWrites: assert property (
    @(posedge clk_i) disable iff (!rst_ni) answer |-> syndrome != NakInvalidRequest
  ) else $warning("NAK for opcode 0x%h: this responder takes only RDMA WRITEs of one packet",
                  request.bth.opcode);
`endif

endmodule
