#include "rtl_bridge/slots/doorbell_scoreboard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "rtl_bridge/errors.hpp"
#include "rtl_bridge/slots/mismatch.hpp"

namespace hcasim::rtl {
namespace {

using enum Doorbell::Kind;

std::string describe(const Doorbell& doorbell) {
  constexpr auto kKinds =
      std::to_array<std::string_view>({"", "send doorbell of QP", "BlueFlame doorbell of QP",
                                       "arm doorbell of CQ", "doorbell of EQ"});
  return fmt::format("{} {:#x}", kKinds[raw(doorbell.kind)], doorbell.number);
}

}  // namespace

void DoorbellScoreboard::expect(const Doorbell& doorbell, uint64_t cycle) {
  if (doorbell.kind == none) return;
  expected_.push_back({doorbell, {doorbell.wqe.begin(), doorbell.wqe.end()}, cycle});
}

void DoorbellScoreboard::check(const Doorbell& doorbell) {
  if (expected_.empty()) {
    throw Misbehaviour(
        fmt::format("the block rings the {}, and the model does not", describe(doorbell)));
  }
  const Expected& next = expected_.front();
  const std::string difference = next.difference(doorbell);
  if (difference.empty()) return expected_.pop_front();
  const bool overtook = std::ranges::any_of(
      expected_, [&](const Expected& later) { return later.difference(doorbell).empty(); });
  throw Misbehaviour(overtook ? next.title() + " is lost: the block rings a later one"
                              : next.title() + " differs in " + difference);
}

void DoorbellScoreboard::check_done() const {
  if (expected_.empty()) return;
  throw Misbehaviour(expected_.front().title() + " is lost: the block is idle and has not rung it");
}

std::string DoorbellScoreboard::Expected::title() const {
  return fmt::format("the {}, written at cycle {},", describe(doorbell), cycle);
}

std::string DoorbellScoreboard::Expected::difference(const Doorbell& actual) const {
  struct Compared {
    std::string_view name;
    bool applies;
    uint32_t model;
    uint32_t block;
  };
  const Doorbell& model = doorbell;
  for (const Compared& field : {
           Compared{"kind", true, raw(model.kind), raw(actual.kind)},
           {"uar", true, raw(model.uar), raw(actual.uar)},
           {"number", true, model.number, actual.number},
           {"index", model.kind != send, model.index, actual.index},
           {"sequence", model.kind == cq_arm, model.sequence, actual.sequence},
           {"solicited", model.kind == cq_arm, model.solicited_only, actual.solicited_only},
           {"arm", model.kind == eq_update, model.arm, actual.arm},
       }) {
    if (field.applies && field.model != field.block) {
      return both_values(field.name, field.model, field.block);
    }
  }
  if (model.kind != blueflame || std::ranges::equal(wqe, actual.wqe)) return "";
  return "the WQE's " + first_difference(wqe, actual.wqe) + both_dumps(wqe, actual.wqe);
}

}  // namespace hcasim::rtl
