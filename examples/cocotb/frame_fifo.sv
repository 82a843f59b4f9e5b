// A FIFO in an AXI4-Stream of 64 bits.
module frame_fifo #(
  parameter int LogDepth = 3
) (
  input  logic        clk,
  input  logic        rst,

  input  logic        s_tvalid,
  output logic        s_tready,
  input  logic [63:0] s_tdata,
  input  logic [7:0]  s_tkeep,
  input  logic        s_tlast,

  output logic        m_tvalid,
  input  logic        m_tready,
  output logic [63:0] m_tdata,
  output logic [7:0]  m_tkeep,
  output logic        m_tlast
);

  localparam logic [LogDepth:0] Depth = 1 << LogDepth;

  logic [72:0] beats[2**LogDepth];
  logic [LogDepth:0] head, tail, used;

  assign used     = tail - head;
  assign s_tready = used < Depth;
  assign m_tvalid = used != 0;
  assign {m_tlast, m_tkeep, m_tdata} = beats[head[LogDepth-1:0]];

  always_ff @(posedge clk) begin
    if (s_tvalid && s_tready) begin
      beats[tail[LogDepth-1:0]] <= {s_tlast, s_tkeep, s_tdata};
      tail <= tail + 1'b1;
    end
    if (m_tvalid && m_tready) head <= head + 1'b1;
    if (rst) {head, tail} <= '0;
  end

endmodule
