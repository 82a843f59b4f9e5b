// A SystemVerilog bench as master of hcasim. docs/rtl-bench.md explains it, and hcasim_bench.h
// each imported function. Link or load libhcasim_bench.so.
package hcasim_bench_pkg;
  timeunit 1ps;
  timeprecision 1ps;

  localparam int MostBytes = 16384;
  // Packed, since Verilator writes a statement for each element of an unpacked argument.
  typedef bit [MostBytes-1:0][7:0] hcasim_bytes_t;

  typedef enum int {
    HcasimError   = -1,
    HcasimRunning = 0,
    HcasimReset   = 1,
    HcasimPassed  = 2,
    HcasimFailed  = 3,
    HcasimRefused = 4
  } hcasim_status_e;

  import "DPI-C" function int hcasim_open(string slot, string arguments);
  import "DPI-C" function int hcasim_close(int bench);
  import "DPI-C" function string hcasim_message();
  import "DPI-C" function int hcasim_step(int bench, longint unsigned picoseconds, int idle);
  import "DPI-C" function int hcasim_next_time(int bench, output longint unsigned picoseconds);
  import "DPI-C" function int hcasim_family(int bench);
  import "DPI-C" function int hcasim_receive(int bench, string channel);
  import "DPI-C" function string hcasim_channel(int bench);
  import "DPI-C" function int hcasim_data(int bench, output hcasim_bytes_t data, input int capacity);
  import "DPI-C" function string hcasim_field(int bench, int index);
  import "DPI-C" function int hcasim_get(int bench, string field, output longint unsigned value);
  import "DPI-C" function int hcasim_set(
    int bench, string channel, string field, longint unsigned value
  );
  import "DPI-C" function int hcasim_send(int bench, string channel, hcasim_bytes_t data, int size);
  import "DPI-C" function int hcasim_backlog(int bench, string channel);

  /* verilator lint_off DECLFILENAME */

  // One transfer on a channel, or one packet of a stream.
  class hcasim_item;
    /* verilator lint_off UNUSEDSIGNAL */
    string channel;
    /* verilator lint_on UNUSEDSIGNAL */
    byte unsigned data[$];
    longint unsigned fields[string];
  endclass

  // Misuse is a mistake in the bench, so it is fatal here. A verdict is the caller's to report.
  class hcasim_bench;
    local int handle;

    function new(string slot, string arguments);
      handle = hcasim_open(slot, arguments);
      check(handle);
    endfunction

    local function void check(int result);
      if (result == HcasimError) $fatal(1, "%s", hcasim_message());
    endfunction

    // Runs the model up to the simulator's time.
    function hcasim_status_e step(bit idle);
      int status = hcasim_step(handle, $time, int'(idle));
      check(status);
      return hcasim_status_e'(status);
    endfunction

    // For how many picoseconds the model has nothing new.
    function longint unsigned quiet_time();
      longint unsigned next;
      check(hcasim_next_time(handle, next));
      return next > $time ? next - $time : 0;
    endfunction

    function bit family();
      int number = hcasim_family(handle);
      check(number);
      return number == 1;
    endfunction

    // Null if nothing waits. With "" it is the oldest on any channel.
    function hcasim_item receive(string channel);
      hcasim_item item;
      int count = hcasim_receive(handle, channel);
      check(count);
      if (count == 1) item = received();
      return item;
    endfunction

    local function hcasim_item received();
      hcasim_bytes_t bytes;
      hcasim_item item = new;
      int size = hcasim_data(handle, bytes, MostBytes);
      string name = hcasim_field(handle, 0);
      item.channel = hcasim_channel(handle);
      for (int i = 0; i < size; i++) item.data.push_back(bytes[i]);
      for (int i = 1; name != ""; i++) begin
        longint unsigned value;
        check(hcasim_get(handle, name, value));
        item.fields[name] = value;
        name = hcasim_field(handle, i);
      end
      return item;
    endfunction

    function void send(hcasim_item item);
      hcasim_bytes_t bytes;
      foreach (item.fields[name]) check(hcasim_set(handle, item.channel, name, item.fields[name]));
      for (int i = 0; i < item.data.size() && i < MostBytes; i++) bytes[i] = item.data[i];
      check(hcasim_send(handle, item.channel, bytes, item.data.size()));
    endfunction

    function int backlog(string channel);
      int count = hcasim_backlog(handle, channel);
      check(count);
      return count;
    endfunction

    // Gives the verdict, and hcasim_message() then its report.
    function hcasim_status_e close();
      int verdict = hcasim_close(handle);
      check(verdict);
      return hcasim_status_e'(verdict);
    endfunction
  endclass

  /* verilator lint_on DECLFILENAME */

endpackage
