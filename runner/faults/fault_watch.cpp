#include "runner/faults/fault_watch.hpp"

#include <algorithm>

namespace hcasim::runner {
namespace {

using Stage = FaultRule::Stage;

constexpr auto kIsOver = [](const auto& rule) { return rule->stage == Stage::over; };
constexpr auto kHoldsOneThatIsOver = [](const auto& entry) { return kIsOver(entry.second); };

uint64_t sum_or_most(uint64_t a, uint64_t b) { return a + std::min(b, ~a); }

}  // namespace

void FaultWatch::add(FaultTally& tally, uint64_t serial, Time start) {
  const FaultSpec& spec = tally.spec;
  missed_.try_emplace(&tally, seen_.all);
  const uint64_t hits = spec.count.value_or(spec.nth && !spec.share ? 1 : type::kAny);
  if (hits == 0) return;
  timeline_.emplace(start, std::make_shared<FaultRule>(FaultRule{tally, serial, hits}));
}

void FaultWatch::pass(Time now, bool matches, std::vector<FaultRule*>& due) {
  start_and_end(now);
  ++seen_.all;
  if (!matches) return;
  ++seen_.matching;
  while (!counting_.empty() && counting_.begin()->first <= seen_.matching)
    firing_.push_back(std::move(counting_.extract(counting_.begin()).mapped()));
  std::erase_if(firing_, kIsOver);
  for (const Rule& rule : firing_) {
    credit(*rule);
    due.push_back(rule.get());
  }
}

size_t FaultWatch::prune(Time now) {
  start_and_end(now);
  std::erase_if(timeline_, kHoldsOneThatIsOver);
  std::erase_if(counting_, kHoldsOneThatIsOver);
  std::erase_if(firing_, kIsOver);
  const auto waits = [](const auto& entry) { return entry.second->stage == Stage::before_start; };
  return std::ranges::count_if(timeline_, waits) + counting_.size() + firing_.size();
}

void FaultWatch::update_tallies() {
  for (const auto& [nth, rule] : counting_) credit(*rule);
  for (const Rule& rule : firing_) credit(*rule);
  for (const auto& [tally, missed] : missed_) tally->in_cable = seen_.all - missed;
}

void FaultWatch::start_and_end(Time now) {
  while (!timeline_.empty() && timeline_.begin()->first <= now) {
    const auto entry = timeline_.extract(timeline_.begin());
    const Rule& rule = entry.mapped();
    if (rule->stage != Stage::before_start) {
      credit(*rule);
      rule->stage = Stage::over;
      continue;
    }
    const FaultSpec& spec = rule->tally.spec;
    rule->stage = Stage::started;
    rule->credited = seen_;
    counting_.emplace(sum_or_most(seen_.matching, spec.nth.value_or(1)), rule);
    if (spec.lasts) timeline_.emplace(sum_or_most(entry.key(), *spec.lasts), rule);
  }
}

void FaultWatch::credit(FaultRule& rule) const {
  if (rule.stage != Stage::started) return;
  rule.tally.in_time += seen_.all - rule.credited.all;
  rule.tally.chances += seen_.matching - rule.credited.matching;
  rule.credited = seen_;
}

}  // namespace hcasim::runner
