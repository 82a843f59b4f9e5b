#pragma once

#include <map>

#include "rtl_bridge/harness/axi.hpp"
#include "rtl_bridge/harness/axi_memory.hpp"

namespace hcasim::rtl {

/// The streams, whichever of `cfg` and `mem` the block has, and the inputs that its mapping names.
struct PeerPorts : Ports {
  PeerPorts(const Design& design, const Stimulus& stimulus, AxiTarget& memory);

  /// Throws a Refusal that names each wrong port.
  static void check(const Design& design);

  StreamSource rx{*this, "rx", stream_lanes(*this, "rx_tdata_i")};
  StreamSink tx{*this, "tx", stream_lanes(*this, "tx_tdata_o")};
  std::optional<Pin> damaged;
  std::optional<RegisterPort> cfg;
  std::optional<AxiReadPort> reads;
  std::optional<AxiWritePort> writes;
  std::map<std::string, Pin> inputs;
  std::map<std::string, Source> channels;

 private:
  void claim_for(const Action& action);
};

}  // namespace hcasim::rtl
