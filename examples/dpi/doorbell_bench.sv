// A bench that is master of hcasim. It drives each BAR write that the model offers into a doorbell
// block, and hands back the doorbells that come out. +run=ARGUMENTS goes to `hcasim run`.
module doorbell_bench;
  import hcasim_bench_pkg::*;
  timeunit 1ps;
  timeprecision 1ps;

  localparam time HalfPeriod = 2ns;

  logic clk_i, rst_ni, family_i, idle_o;
  logic bar_tvalid_i, bar_tready_o, bar_tlast_i;
  logic db_tvalid_o, db_tready_i, db_tlast_o, db_solicited_o, db_arm_o;
  logic [63:0] bar_tdata_i, bar_tuser_i, db_tdata_o;
  logic [7:0] bar_tkeep_i, db_tkeep_o;
  logic [23:0] db_uar_o, db_number_o, db_index_o;
  logic [2:0] db_kind_o;
  logic [1:0] db_sequence_o;
  logic [15:0] unused_features;

  doorbell dut (.features_o(unused_features), .*);

  hcasim_bench model;

  always @(posedge clk_i) begin : driver
    static hcasim_item write;
    static int sent, size;
    if (!rst_ni) begin
      bar_tvalid_i <= 1'b0;
    end else if (!bar_tvalid_i || bar_tready_o) begin
      if (!bar_tvalid_i || bar_tlast_i) begin
        write = model.receive("bar");
        sent  = 0;
      end
      bar_tvalid_i <= write != null;
      if (write != null) begin
        size = write.data.size();
        for (int lane = 0; lane < 8; lane++) begin
          bar_tkeep_i[lane] <= sent + lane < size;
          if (sent + lane < size) bar_tdata_i[8*lane+:8] <= write.data[sent+lane];
        end
        sent += 8;
        bar_tlast_i <= sent >= size;
        bar_tuser_i <= write.fields["tuser"];
      end
    end
  end

  always @(posedge clk_i) begin : monitor
    static hcasim_item item;
    db_tready_i <= $urandom_range(3) != 0;
    if (!rst_ni) begin
      item = new;
    end else if (db_tvalid_o && db_tready_i) begin
      for (int lane = 0; lane < 8; lane++) begin
        if (db_tkeep_o[lane]) item.data.push_back(db_tdata_o[8*lane+:8]);
      end
      if (db_tlast_o) begin
        item.channel             = "db";
        item.fields["kind"]      = 64'(db_kind_o);
        item.fields["uar"]       = 64'(db_uar_o);
        item.fields["number"]    = 64'(db_number_o);
        item.fields["index"]     = 64'(db_index_o);
        item.fields["sequence"]  = 64'(db_sequence_o);
        item.fields["solicited"] = 64'(db_solicited_o);
        item.fields["arm"]       = 64'(db_arm_o);
        model.send(item);
        item = new;
      end
    end
  end

  task automatic cycle();
    #HalfPeriod clk_i = 1'b1;
    #HalfPeriod clk_i = 1'b0;
  endtask

  initial begin
    bit idle;
    string arguments;
    hcasim_status_e status;
    if (!$value$plusargs("run=%s", arguments)) $fatal(1, "give +run=SCENARIO");
    model = new("doorbell", arguments);
    clk_i = 1'b0;
    do begin
      idle   = idle_o && !bar_tvalid_i;
      status = model.step(idle);
      if (status == HcasimReset) begin
        family_i = model.family();
        rst_ni   = 1'b0;
        repeat (2) cycle();
        rst_ni = 1'b1;
      end else if (status == HcasimRunning) begin
        // A scenario may wait for milliseconds, which need no clock.
        /* verilator lint_off ZERODLY */
        if (idle && model.quiet_time() > 2 * HalfPeriod) #(model.quiet_time());
        else cycle();
        /* verilator lint_on ZERODLY */
      end
    end while (status inside {HcasimRunning, HcasimReset});

    status = model.close();
    $display("%s", hcasim_message());
    if (status != HcasimPassed) $fatal(1, "hcasim has not passed the design");
    $finish;
  end

endmodule
