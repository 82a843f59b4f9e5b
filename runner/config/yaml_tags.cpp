#include "runner/config/yaml_tags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "runner/config/byte_order_mark.hpp"

namespace hcasim::runner {
namespace {

constexpr std::array<std::pair<std::string_view, Node::Kind>, 8> kCoreTags{
    {{"!!str", Node::Kind::scalar},
     {"!!int", Node::Kind::scalar},
     {"!!float", Node::Kind::scalar},
     {"!!bool", Node::Kind::scalar},
     {"!!null", Node::Kind::scalar},
     {"!!merge", Node::Kind::scalar},
     {"!!seq", Node::Kind::list},
     {"!!map", Node::Kind::map}}};

std::string_view advice_on_tag(std::string_view tag) {
  if (tag == "!" || tag == "!not") return "to rule a value out, write {not: VALUE}";
  if (tag == "!include")
    return "no file can include another; use anchors, or 'extends' in a profile";
  if (tag == "!!binary") return "give bytes as {hex: ...}";
  return "delete it, or put text that starts with '!' in quotes";
}

}  // namespace

std::string_view written_tag(std::string_view text, size_t position) {
  // Positions count in UTF-8, from behind the byte-order mark.
  if (text.substr(0, 4).find('\0') != std::string_view::npos) return {};
  if (text.starts_with(kByteOrderMark)) position += kByteOrderMark.size();
  constexpr std::string_view kEnds = " \t\r\n,]}";
  if (position < text.size() && text[position] == '&') {
    position = text.find_first_not_of(" \t\r\n", text.find_first_of(kEnds, position));
  }
  if (position >= text.size() || text[position] != '!') return {};
  return text.substr(position, text.find_first_of(kEnds, position) - position);
}

void check_tag(std::string_view tag, Node::Kind kind, Place place) {
  constexpr std::string_view kCorePrefix = "tag:yaml.org,2002:";
  const std::string name = tag.starts_with(kCorePrefix)
                               ? fmt::format("!!{}", tag.substr(kCorePrefix.size()))
                               : std::string(tag);
  const auto* const known =
      std::ranges::find(kCoreTags, name, [](const auto& each) { return each.first; });
  if (known == kCoreTags.end()) {
    refuse(place, fmt::format("unknown YAML tag '{:.80}'; {}", name, advice_on_tag(name)));
  }
  if (kind != Node::Kind::nothing && kind != known->second) {
    refuse(place, fmt::format("the YAML tag '{}' does not fit this value; delete it", name));
  }
}

}  // namespace hcasim::runner
