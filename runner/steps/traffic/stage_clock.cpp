#include "runner/steps/traffic/stage_clock.hpp"

#include "model/wire/packet.hpp"

namespace hcasim::runner {

void StageClock::on_event(const Event& event) {
  if (const auto* wqe = std::get_if<WqeEvent>(&event.data)) return pass(Mark::decoded, wqe->ready);
  const auto& seen = std::get<PacketEvent>(event.data);
  const PacketTraits& kind = traits(seen.packet->transport.type);
  if (kind.has(PacketTraits::kResponse)) return;
  if (kind.has(seen.outbound ? PacketTraits::kFirst : PacketTraits::kLast)) {
    pass(seen.outbound ? Mark::left : Mark::arrived, event.time);
  }
}

void StageClock::report(Figures& figures) const {
  constexpr std::array kStages{"stage_post_ns", "stage_fetch_ns", "stage_gather_ns",
                               "stage_network_ns", "stage_completion_ns"};
  const uint64_t messages = marks_.front().messages;
  if (std::ranges::any_of(marks_,
                          [&](const Passages& mark) { return mark.messages != messages; })) {
    return;
  }
  for (size_t stage = 0; stage < kStages.size(); ++stage) {
    const auto total = static_cast<double>(marks_[stage + 1].times - marks_[stage].times);
    figures.push_back({kStages[stage], total / static_cast<double>(messages) / kNanosecond});
  }
}

}  // namespace hcasim::runner
