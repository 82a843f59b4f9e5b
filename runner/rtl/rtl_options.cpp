#include "runner/rtl/rtl_options.hpp"

#include <fmt/core.h>

#include "rtl_bridge/peer/peer_ports.hpp"
#include "rtl_bridge/slots/cqe_writer_ports.hpp"
#include "rtl_bridge/slots/doorbell_slot.hpp"
#include "rtl_bridge/slots/port_slot.hpp"
#include "rtl_bridge/slots/send_queue_ports.hpp"
#include "rtl_bridge/transactor/bench_design.hpp"
#include "runner/config/profiles.hpp"
#include "runner/input_error.hpp"
#include "runner/rtl/coverage_file.hpp"
#include "runner/rtl/mapping_file.hpp"

namespace hcasim::runner {
namespace {

void check_ports(const rtl::Design& design) {
  switch (design.choice.slot) {
    case rtl::Slot::cqe_writer: return rtl::CqeWriterPorts(design, {}).check_ports();
    case rtl::Slot::doorbell: return rtl::DoorbellPorts(design, {}).check_ports();
    case rtl::Slot::send_queue: return rtl::SendQueuePorts::check(design);
    case rtl::Slot::port: return rtl::PortPorts(design, {}).check_ports();
    case rtl::Slot::peer: return rtl::PeerPorts::check(design);
  }
}

/// Unless one is named, it is NAME.yaml beside the block's last file.
rtl::Mapping mapping_of(const rtl::Choice& choice, const std::filesystem::path& prefix) {
  if (choice.slot != rtl::Slot::peer) return {};
  if (!choice.map.empty()) return read_mapping(choice.map);
  std::filesystem::path beside = choice.name();
  if (choice.files.empty()) beside = prefix / "share/hcasim_rtl/blocks" / beside;
  if (exists(beside.replace_extension(".yaml"))) return read_mapping(beside);
  throw rtl::Refusal(
      fmt::format("a peer needs a mapping; write {}, or give map=FILE", beside.string()));
}

bool compete(const rtl::Choice& a, const rtl::Choice& b) {
  return a.slot == b.slot && (a.hosts.empty() || b.hosts.empty() ||
                              std::ranges::find_first_of(a.hosts, b.hosts) != a.hosts.end());
}

}  // namespace

std::vector<rtl::Design> load_designs(const RtlOptions& options) {
  const std::filesystem::path prefix = data_folder().parent_path().parent_path();
  std::vector<rtl::Design> designs;
  for (const std::string& text : options.blocks) {
    try {
      rtl::Choice choice = rtl::parse_choice(text);
      for (const rtl::Design& earlier : designs) {
        if (!compete(earlier.choice, choice)) continue;
        throw rtl::Refusal("the slot already has a block; give each its own host=NAME");
      }
      if (choice.bench_socket) {
        if (!options.fst.empty() || !options.coverage.empty())
          throw rtl::Refusal("leave out --fst and --coverage; a bench's simulator writes those");
        designs.push_back(rtl::bench::bench_design(std::move(choice)));
        continue;
      }
      const bool covers = !options.coverage.empty();
      if (covers) choice.build_options.emplace_back("--coverage");
      const rtl::Mapping mapping = mapping_of(choice, prefix);
      designs.emplace_back(rtl::load_design(std::move(choice), prefix)).mapping = mapping;
      check_ports(designs.back());
      if (covers && designs.back().module->write_coverage == nullptr)
        throw rtl::Refusal("for --coverage, build it with VERILATOR_OPTIONS --coverage");
    } catch (const rtl::Refusal& refusal) {
      throw InputError(fmt::format("--rtl {}: {}", text, refusal.what()));
    }
  }
  const auto in_lockstep = [](const rtl::Design& design) { return design.choice.lockstep; };
  if (options.lockstep && std::ranges::none_of(designs, in_lockstep))
    throw InputError("--lockstep would compare nothing, since every block has lockstep=off");
  if (!options.coverage.empty()) start_coverage(options.coverage);
  return designs;
}

}  // namespace hcasim::runner
