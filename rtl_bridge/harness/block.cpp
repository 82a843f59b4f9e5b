#include "rtl_bridge/harness/block.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <utility>

namespace hcasim::rtl {
namespace {

std::string describe(bool is_input, uint32_t width) {
  return fmt::format("an {} of {} bit{}", is_input ? "input" : "output", width,
                     width == 1 ? "" : "s");
}

abi::Instance* create(const abi::Module& module, const Choice& choice, uint32_t seed,
                      const std::string& waves) {
  std::vector<const char*> plusargs;
  for (const std::string& word : choice.plusargs) plusargs.push_back(word.c_str());
  const abi::Settings settings{seed, choice.power_up, waves.empty() ? nullptr : waves.c_str(),
                               plusargs.data(), static_cast<uint32_t>(plusargs.size())};
  return module.create(&settings);
}

}  // namespace

Block::Block(const Design& design, uint32_t seed, const std::string& waves)
    : design_(design),
      module_(module_for_instance(design)),
      instance_(create(module_, design.choice, seed, waves), module_.destroy) {
  if (design.make_stand_in) stand_in_ = design.make_stand_in();
  if (!instance_ && !stand_in_) throw Refusal(fmt::format("cannot write the waves to {}", waves));
  for (const abi::Port& port : ports()) {
    if (port.is_input) std::ranges::fill(Pin(port.storage(instance_.get()), port.width).lanes(), 0);
  }
  for (const Choice::Tie& one : design.choice.ties) tie(one);
}

void Block::tie(const Choice::Tie& tie) {
  const uint32_t width = width_of(tie.port);
  const Bytes lanes = input(tie.port, std::max(width, 1U)).lanes();
  if (std::cmp_greater(std::bit_width(tie.value), width) && width != 0)
    complaints_.push_back(fmt::format("{} is too narrow for {:#x}", tie.port, tie.value));
  set_little_endian(lanes.first(std::min(lanes.size(), sizeof tie.value)), tie.value);
}

std::string Block::coverage() const {
  const int file = memfd_create("coverage", MFD_CLOEXEC);
  const std::string path = fmt::format("/proc/self/fd/{}", file);
  module_.write_coverage(instance_.get(), path.c_str());
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  ::close(file);
  return text.str();
}

uint32_t Block::width_of(std::string_view name) const {
  if (stand_in_) return stand_in_->width_of(name);
  const abi::Port* port = find(name);
  return port == nullptr ? 0 : port->width;
}

void Block::check_ports() const {
  std::vector<std::string> complaints = complaints_;
  for (const abi::Port& port : ports()) {
    const auto claims = port.is_input ? std::ranges::count(claimed_, &port) : 1;
    if (claims > 1) complaints.push_back(fmt::format("{} would have two drivers", port.name));
    if (claims != 0 || design_.choice.ties_the_rest) continue;
    complaints.push_back(fmt::format(
        "{0} is an input that the slot does not drive; tie={0}:0 holds it low", port.name));
  }
  if (complaints.empty()) return;
  throw Refusal(fmt::format("the ports of {} do not fit the {} slot:\n  {}", design_.choice.name(),
                            name_of(design_.choice.slot), fmt::join(complaints, "\n  ")));
}

const abi::Port* Block::find(std::string_view name) const {
  for (const abi::Port& port : ports()) {
    if (port.name == name) return &port;
  }
  return nullptr;
}

Pin Block::claim(const std::string& name, uint32_t width, bool is_input) {
  if (stand_in_) return {stand_in_->add_port(name, width, is_input), width};
  const abi::Port* port = find(name);
  claimed_.push_back(port);
  if (port == nullptr) {
    complaints_.push_back(fmt::format("{} is missing: {}", name, describe(is_input, width)));
  } else if (port->width != width || port->is_input != is_input) {
    complaints_.push_back(fmt::format("{} is {}, and must be {}", name,
                                      describe(port->is_input, port->width),
                                      describe(is_input, width)));
  } else {
    return {port->storage(instance_.get()), width};
  }
  return {nowhere_.data(), std::min(width, Pin::kMaxWidth)};
}

}  // namespace hcasim::rtl
