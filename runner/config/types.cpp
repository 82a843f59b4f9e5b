#include "runner/config/types.hpp"

#include <fmt/format.h>

#include "runner/config/scalars.hpp"

namespace hcasim::runner {
namespace {

uint64_t read_set(const Choices& choices, const Node& node) {
  uint64_t set = 0;
  for (const Node& element : node.elements()) set |= choices.read(element);
  return set;
}

std::string show_set(const Choices& choices, uint64_t set) {
  std::vector<std::string> names;
  for (const auto& [name, value] : choices.all) {
    if (value == 0 || (set & value) != value) continue;
    names.emplace_back(name);
    set &= ~value;
  }
  if (set != 0) names.push_back(fmt::format("{:#x}", set));
  return fmt::format("[{}]", fmt::join(names, ", "));
}

}  // namespace

uint64_t Type::read_number(const Node& node) const {
  uint64_t value = 0;
  switch (kind) {
    case Kind::flag: return read_flag(node) ? 1 : 0;
    case Kind::choice: return choices->read(node);
    case Kind::choice_set: return read_set(*choices, node);
    case Kind::size: value = read_size(node); break;
    case Kind::duration: value = read_duration(node); break;
    default: value = read_integer(node);
  }
  if (value < min || value > max) {
    node.refuse(
        fmt::format("{} is out of range: {} to {}", node.text, show_number(min), show_number(max)));
  }
  return value;
}

std::string Type::show_number(uint64_t value) const {
  switch (kind) {
    case Kind::flag: return value != 0 ? "true" : "false";
    case Kind::size: return show_size(value);
    case Kind::duration: return show_duration(value);
    case Kind::choice_set: return show_set(*choices, value);
    case Kind::choice:
      if (const std::string_view name = choices->name_of(value); !name.empty()) {
        return std::string(name);
      }
      [[fallthrough]];
    default: return hex && value > 9 ? fmt::format("{:#x}", value) : std::to_string(value);
  }
}

double Type::read_bounded_real(const Node& node) const {
  const double value = read_real(node);
  if (value < real_min || value > real_max) {
    node.refuse(fmt::format("{} is out of range: {} to {}", node.text, real_min, real_max));
  }
  return value;
}

}  // namespace hcasim::runner
