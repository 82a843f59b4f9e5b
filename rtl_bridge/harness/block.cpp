#include "rtl_bridge/harness/block.hpp"

#include <fmt/format.h>

namespace hcasim::rtl {
namespace {

std::string describe(bool is_input, uint32_t width) {
  return fmt::format("an {} of {} bit{}", is_input ? "input" : "output", width,
                     width == 1 ? "" : "s");
}

}  // namespace

Block::Block(const Design& design, uint32_t seed, const std::string& waves)
    : design_(design),
      instance_(design.module->create(seed, waves.empty() ? nullptr : waves.c_str()),
                design.module->destroy) {
  if (!instance_) throw Refusal(fmt::format("cannot write the waves to {}", waves));
}

uint32_t Block::width_of(std::string_view name) const {
  const abi::Port* port = find(name);
  return port == nullptr ? 0 : port->width;
}

void Block::check_ports() const {
  std::vector<std::string> complaints = complaints_;
  for (const abi::Port& port : ports()) {
    if (port.is_input && std::ranges::count(claimed_, &port) == 0) {
      complaints.push_back(fmt::format("{} is an input that the slot does not drive", port.name));
    }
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
  const abi::Port* port = find(name);
  claimed_.push_back(port);
  if (port == nullptr) {
    complaints_.push_back(fmt::format("{} is missing: {}", name, describe(is_input, width)));
  } else if (port->width != width || port->is_input != is_input) {
    complaints_.push_back(fmt::format("{} is {}, and must be {}", name,
                                      describe(port->is_input, port->width),
                                      describe(is_input, width)));
  } else {
    const Pin pin(port->storage(instance_.get()), width);
    if (is_input) std::ranges::fill(pin.lanes(), 0);
    return pin;
  }
  return {nowhere_.data(), width};
}

}  // namespace hcasim::rtl
