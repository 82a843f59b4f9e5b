#include "runner/trace/text/kinds.hpp"

#include <fmt/format.h>

#include "runner/input_error.hpp"

namespace hcasim::runner {
namespace {

// LineKind follows EventData, but has two kinds for a packet and none for the last events.
static_assert(kEventKinds<AtomicInCqeEvent> == 1U << (kLineKindNames.size() - 1));
static_assert(kEventKinds<PacketEvent> == 1U << raw(LineKind::tx));
static_assert(kEventKinds<BlockFrameEvent> == 1U << (raw(LineKind::rtl) - 1));

uint32_t bits_named(std::string_view word) {
  if (word == "all") return (1U << kLineKindNames.size()) - 1;
  if (word == "packet") return bits_named("tx") | bits_named("rx");
  const auto* found = std::ranges::find(kLineKindNames, word);
  if (found == kLineKindNames.end()) {
    throw InputError(fmt::format("'{}' is no kind of event; the kinds are {}, packet and all", word,
                                 fmt::join(kLineKindNames, ", ")));
  }
  return 1U << (found - kLineKindNames.begin());
}

}  // namespace

LineKind kind_of(const Event& event) {
  if (const auto* packet = std::get_if<PacketEvent>(&event.data)) {
    return packet->outbound ? LineKind::tx : LineKind::rx;
  }
  const size_t index = event.data.index();
  return static_cast<LineKind>(index < raw(LineKind::tx) ? index : index + 1);
}

LineKinds::LineKinds(std::string_view list) {
  constexpr std::string_view kSeparators = ", ";
  if (list.starts_with('-')) bits_ = bits_named("all");
  for (size_t start = 0; (start = list.find_first_not_of(kSeparators, start)) != list.npos;) {
    const std::string_view word =
        list.substr(start, list.find_first_of(kSeparators, start) - start);
    bits_ = word.starts_with('-') ? bits_ & ~bits_named(word.substr(1)) : bits_ | bits_named(word);
    start += word.size();
  }
  if (bits_ == 0) throw InputError(fmt::format("'{}' leaves no kind of event to trace", list));
}

bool LineKinds::selects(const Event& event) const {
  const auto* dma = std::get_if<DmaEvent>(&event.data);
  const bool for_firmware =
      dma != nullptr && (dma->purpose == DmaPurpose::command || event.time == 0);
  return has(kind_of(event)) && (!for_firmware || has(LineKind::command));
}

EventKinds LineKinds::events() const {
  constexpr uint32_t kUpToTx = (2U << raw(LineKind::tx)) - 1;
  return (bits_ & kUpToTx) | (bits_ & ~kUpToTx) >> 1;
}

std::string LineKinds::text() const {
  std::vector<std::string_view> names;
  for (size_t kind = 0; kind < kLineKindNames.size(); ++kind) {
    if (has(static_cast<LineKind>(kind))) names.push_back(kLineKindNames[kind]);
  }
  return fmt::to_string(fmt::join(names, ","));
}

}  // namespace hcasim::runner
