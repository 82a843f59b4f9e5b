// The least of a requester: it sends one aligned word of its host's memory for each transfer on
// `job`, and puts the words of `say` on the wire as they are. It never retries.
module sender
  import hcasim_roce_pkg::*;
(
  input  logic        clk_i, rst_ni,
  input  logic [47:0] mac_i, remote_mac_i,
  input  logic [31:0] ip_i, remote_ip_i,
  input  logic [23:0] remote_qpn_i, psn_i,
  input  logic [63:0] address_i, say_data_i, rx_tdata_i, mem_rdata_i,
  input  logic [7:0]  rx_tkeep_i,
  input  logic [1:0]  mem_rresp_i,
  input  logic        job_valid_i, say_valid_i, say_last_i, rx_tvalid_i, rx_tlast_i, tx_tready_i,
  input  logic        mem_arready_i, mem_rvalid_i, mem_rlast_i,
  output logic        job_ready_o, say_ready_o, rx_tready_o, tx_tvalid_o, tx_tlast_o,
  output logic        mem_arvalid_o, mem_rready_o,
  output logic [63:0] tx_tdata_o, mem_araddr_o,
  output logic [7:0]  tx_tkeep_o, mem_arlen_o
);

  logic        asked, fetched, valid, last;
  logic [63:0] word, data;
  logic [7:0]  keep;
  logic [12:0] at;
  headers_t    back;  // Of a packet that comes the other way.

  always_comb begin
    back = '{destination: mac_i, source: remote_mac_i, ethertype: EtherIpv4, default: '0};
    back.ipv4 = '{version_and_size: 8'h45, ttl: 8'd64, protocol: 8'd17, source: remote_ip_i,
                  destination: ip_i, default: '0};
    back.udp.destination = 16'd4791;
  end

  always_ff @(posedge clk_i) begin
    if (mem_arvalid_o && mem_arready_i) asked <= 1'b1;
    if (mem_rvalid_i) {fetched, word} <= {1'b1, mem_rdata_i};
    if (!rst_ni || job_ready_o) {asked, fetched} <= '0;
  end

  responder_framer u_framer (
    .clk_i, .rst_ni, .send_i(fetched), .request_i(back), .opcode_i(8'h04), .qpn_i(remote_qpn_i),
    .psn_i, .has_aeth_i(1'b0), .aeth_i('0), .bytes_i(13'd8), .done_o(job_ready_o),
    .payload_at_o(at), .payload_i(64'({word, word} >> 8 * at[2:0])), .tx_tvalid_o(valid),
    .tx_tready_i, .tx_tdata_o(data), .tx_tkeep_o(keep), .tx_tlast_o(last)
  );

  assign {mem_arvalid_o, mem_araddr_o, mem_arlen_o} = {job_valid_i && !asked, address_i, 8'd0};
  assign {mem_rready_o, rx_tready_o, say_ready_o} = {2'b11, tx_tready_i};
  assign {tx_tvalid_o, tx_tdata_o, tx_tkeep_o, tx_tlast_o} =
      say_valid_i ? {1'b1, {<<8{say_data_i}}, 8'hff, say_last_i} : {valid, data, keep, last};

endmodule
