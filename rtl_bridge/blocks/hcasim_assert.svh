`ifndef HCASIM_ASSERT_SVH
`define HCASIM_ASSERT_SVH

// A named concurrent assertion on clk_i, which is off during reset and in synthesis.
`ifdef SYNTHESIS
`define HCASIM_ASSERT(name, prop, message)
`else
`define HCASIM_ASSERT(name, prop, message) \
  name: assert property (@(posedge clk_i) disable iff (!rst_ni) prop) else $error(message);
`endif

`endif
