// Watches the beats of an Ethernet stream, keeps each frame's headers and sums its ICRC.
// The outputs describe the frame up to the latest beat, and hold until the next one.
module roce_monitor
  import hcasim_roce_pkg::*;
#(
  parameter int unsigned DataBytes = 8
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,

  input  logic                      beat_i,
  input  logic [DataBytes-1:0][7:0] data_i,
  input  logic [DataBytes-1:0]      keep_i,
  input  logic                      last_i,

  output headers_t                  headers_o,
  output logic [31:0]               icrc_o,     // What would have to follow, low byte first.
  output logic                      icrc_good_o
);

  function automatic logic [31:0] crc32(logic [31:0] crc, logic [7:0] octet);
    crc ^= 32'(octet);
    for (int i = 0; i < 8; i++) crc = (crc >> 1) ^ (crc[0] ? 32'hedb8_8320 : '0);
    return crc;
  endfunction

  // Ones stand in for the 8 bytes of an InfiniBand LRH.
  function automatic logic [31:0] crc_of_lrh();
    logic [31:0] crc = '1;
    for (int i = 0; i < 8; i++) crc = crc32(crc, 8'hff);
    return crc;
  endfunction

  localparam logic [31:0] Seed = crc_of_lrh();
  // What is left of any message followed by its CRC.
  localparam logic [31:0] Residue = 32'hdebb_20e3;

  logic [15:0] count_q;  // Bytes before this beat.
  logic [31:0] crc_q, crc_d;
  octets_t     octets_q, octets_d;

  always_comb begin
    octets_d = count_q == '0 ? '0 : octets_q;
    for (int i = 0; i < DataBytes; i++) begin
      if (keep_i[i] && int'(count_q) + i < 96) octets_d[95-int'(count_q)-i] = data_i[i];
    end
  end

  // A field that decides about a byte always comes before it, or in the same beat.
  headers_t    headers;
  logic [15:0] start, bth, length;

  assign headers = parse(octets_d);
  assign start   = network_offset(headers);
  assign bth     = bth_offset(headers);
  assign length  = network_length(headers);

  // The bits that routers may change count as ones. `at` counts from the network header.
  function automatic logic [7:0] variant_bits(logic [15:0] at);
    if (at == bth + 16'd4) return '1;
    // The UDP checksum.
    if (headers.ethertype != EtherRoceV1 && (at | 16'd1) == bth - 16'd1) return '1;
    if (headers.ethertype == EtherIpv4) return {8{at inside {1, 8, 10, 11}}};
    return at == '0 ? 8'h0f : {8{at inside {1, 2, 3, 7}}};
  endfunction

  always_comb begin
    crc_d = count_q == '0 ? Seed : crc_q;
    for (int i = 0; i < DataBytes; i++) begin
      automatic logic [15:0] at = count_q + 16'(i) - start;
      // Before the network header `at` has wrapped. Past the length is Ethernet's padding.
      if (keep_i[i] && (at < bth || at < length) && !at[15]) begin
        crc_d = crc32(crc_d, data_i[i] | variant_bits(at));
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) count_q <= '0;
    else if (beat_i) count_q <= last_i ? '0 : count_q + 16'(DataBytes);
  end

  always_ff @(posedge clk_i) begin
    if (beat_i) begin
      octets_q <= octets_d;
      crc_q    <= crc_d;
    end
  end

  assign headers_o   = parse(octets_q);
  assign icrc_o      = ~crc_q;
  assign icrc_good_o = crc_q == Residue;

endmodule
