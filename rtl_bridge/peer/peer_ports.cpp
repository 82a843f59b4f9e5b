#include "rtl_bridge/peer/peer_ports.hpp"

namespace hcasim::rtl {

PeerPorts::PeerPorts(const Design& design, const Stimulus& stimulus, AxiTarget& memory)
    : Ports(design, stimulus) {
  if (width_of("tx_tuser_o") != 0) damaged = tx.carries("tx_tuser_o");
  if (width_of("cfg_awvalid_i") != 0) cfg.emplace(*this, "cfg");
  if (width_of("mem_arvalid_o") != 0) reads.emplace(*this, "mem", memory);
  if (width_of("mem_awvalid_o") != 0) writes.emplace(*this, "mem", memory);
  for (const std::vector<Action>& script : design.mapping.scripts) {
    for (const Action& action : script) claim_for(action);
  }
}

void PeerPorts::claim_for(const Action& action) {
  const std::string& name = action.target;
  if (action.kind == Action::Kind::write && !cfg) cfg.emplace(*this, "cfg");
  if (action.kind == Action::Kind::offer) channels.try_emplace(name, *this, name + "_");
  if (action.kind == Action::Kind::set && !inputs.contains(name))
    inputs.emplace(name, input(name, std::clamp(width_of(name), 1U, 64U)));
}

void PeerPorts::check(const Design& design) {
  struct : AxiTarget {
    bool read(uint64_t /*address*/, uint64_t /*user*/, Bytes /*bytes*/) override { return false; }
  } nothing;
  PeerPorts(design, {}, nothing).check_ports();
}

}  // namespace hcasim::rtl
