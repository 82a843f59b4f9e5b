// Sends an acknowledgement or a read response back along the path of a request.
module responder_framer
  import hcasim_roce_pkg::*;
#(
  parameter int unsigned DataBytes = 8
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  // These hold until `done_o`.
  input  logic                   send_i,
  input  headers_t               request_i,
  input  logic [7:0]             opcode_i,
  input  logic [23:0]            qpn_i,
  input  logic [23:0]            psn_i,
  input  logic                   has_aeth_i,
  input  logic [31:0]            aeth_i,
  input  logic [12:0]            bytes_i,
  output logic                   done_o,

  // The payload from this byte on. The place wraps for a beat that starts in the headers.
  output logic [12:0]            payload_at_o,
  input  logic [8*DataBytes-1:0] payload_i,

  output logic                   tx_tvalid_o,
  input  logic                   tx_tready_i,
  output logic [8*DataBytes-1:0] tx_tdata_o,
  output logic [DataBytes-1:0]   tx_tkeep_o,
  output logic                   tx_tlast_o
);

  typedef enum logic [1:0] {
    Idle,
    Sum,  // The frame passes a monitor once, for its ICRC.
    Send
  } state_e;

  state_e      state_q;
  octets_t     headers_q;
  logic [15:0] sent_q, payload_at, pad_at, icrc_at, size;
  logic [31:0] icrc;
  logic [1:0]  pad;
  logic        step;

  assign pad        = -bytes_i[1:0];
  assign payload_at = network_offset(request_i) + bth_offset(request_i) +
                      (has_aeth_i ? 16'd16 : 16'd12);
  assign pad_at     = payload_at + 16'(bytes_i);
  assign icrc_at    = pad_at + 16'(pad);
  assign size       = state_q == Sum ? icrc_at : icrc_at + 16'd4;

  // The request's headers, turned round.
  function automatic headers_t reply();
    logic [15:0] length = icrc_at + 16'd4 - network_offset(request_i);
    reply                  = request_i;
    reply.destination      = request_i.source;
    reply.source           = request_i.destination;
    reply.ipv4.destination = request_i.ipv4.source;
    reply.ipv4.source      = request_i.ipv4.destination;
    reply.ipv4.length      = length;
    reply.ipv4.checksum    = '0;
    reply.ipv4.checksum    = ipv4_checksum(reply.ipv4);
    reply.ipv6.destination = request_i.ipv6.source;
    reply.ipv6.source      = request_i.ipv6.destination;
    reply.ipv6.length      = length - 16'd40;
    reply.udp.length       = length - bth_offset(request_i) + 16'd8;
    reply.udp.checksum     = '0;
    // Of the flags, only MigReq is set.
    reply.bth       = '{opcode: opcode_i, flags: 2'b01, pad: pad, pkey: '1, qpn: qpn_i, psn: psn_i,
                        default: '0};
    reply.extension = 128'(aeth_i) << 96;
  endfunction

  always_comb begin
    for (int i = 0; i < DataBytes; i++) begin
      automatic logic [15:0] at = sent_q + 16'(i);
      tx_tkeep_o[i]      = at < size;
      tx_tdata_o[8*i+:8] = at < payload_at ? headers_q[7'd95-at[6:0]] :
                           at < pad_at     ? payload_i[8*i+:8] :
                           at < icrc_at    ? '0 : icrc[8*2'(at-icrc_at)+:8];
    end
  end

  assign payload_at_o = 13'(sent_q - payload_at);
  assign tx_tvalid_o  = state_q == Send;
  assign tx_tlast_o   = sent_q + 16'(DataBytes) >= size;
  assign step         = state_q == Sum || (tx_tvalid_o && tx_tready_i);
  assign done_o       = tx_tvalid_o && tx_tready_i && tx_tlast_o;

  headers_t unused_headers;
  logic     unused_good;

  roce_monitor #(.DataBytes(DataBytes)) u_monitor (
    .clk_i,
    .rst_ni,
    .beat_i     (state_q == Sum),
    .data_i     (tx_tdata_o),
    .keep_i     (tx_tkeep_o),
    .last_i     (tx_tlast_o),
    .headers_o  (unused_headers),
    .icrc_o     (icrc),
    .icrc_good_o(unused_good)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      state_q <= Idle;
      sent_q  <= '0;
    end else if (step) begin
      sent_q <= tx_tlast_o ? '0 : sent_q + 16'(DataBytes);
      if (tx_tlast_o) state_q <= state_q == Sum ? Send : Idle;
    end else if (send_i && state_q == Idle) begin
      state_q   <= Sum;
      headers_q <= assemble(reply());
    end
  end

endmodule
