// For the port slot: passes frames both ways, and marks the RoCE frames whose ICRC is wrong.
module icrc_checker #(
  parameter int unsigned DataBytes = 8
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,
  output logic                   idle_o,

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

  assign idle_o = !tx_out_tvalid_o && !rx_out_tvalid_o;

  icrc_stage #(.DataBytes(DataBytes)) u_tx (
    .clk_i,
    .rst_ni,
    .tvalid_i(tx_in_tvalid_i),
    .tready_o(tx_in_tready_o),
    .tdata_i (tx_in_tdata_i),
    .tkeep_i (tx_in_tkeep_i),
    .tlast_i (tx_in_tlast_i),
    .tvalid_o(tx_out_tvalid_o),
    .tready_i(tx_out_tready_i),
    .tdata_o (tx_out_tdata_o),
    .tkeep_o (tx_out_tkeep_o),
    .tlast_o (tx_out_tlast_o),
    .tuser_o (tx_out_tuser_o)
  );

  icrc_stage #(.DataBytes(DataBytes)) u_rx (
    .clk_i,
    .rst_ni,
    .tvalid_i(rx_in_tvalid_i),
    .tready_o(rx_in_tready_o),
    .tdata_i (rx_in_tdata_i),
    .tkeep_i (rx_in_tkeep_i),
    .tlast_i (rx_in_tlast_i),
    .tvalid_o(rx_out_tvalid_o),
    .tready_i(rx_out_tready_i),
    .tdata_o (rx_out_tdata_o),
    .tkeep_o (rx_out_tkeep_o),
    .tlast_o (rx_out_tlast_o),
    .tuser_o (rx_out_tuser_o)
  );

endmodule
