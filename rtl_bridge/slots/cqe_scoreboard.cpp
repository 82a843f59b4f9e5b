#include "rtl_bridge/slots/cqe_scoreboard.hpp"

#include <fmt/format.h>

#include "rtl_bridge/errors.hpp"
#include "rtl_bridge/slots/mismatch.hpp"

namespace hcasim::rtl {
namespace {

std::string_view event_name(bool overrun) { return overrun ? "an overrun" : "a completion event"; }

[[noreturn]] void differ(Cqn cqn, std::string_view how) {
  throw Misbehaviour(fmt::format("CQ {:#x}: {}", raw(cqn), how));
}

}  // namespace

CqeScoreboard::CqeScoreboard(const Family& family, LinkType link)
    : layout_(family.cqe), link_(link), model_(make_cqe_writer(family, *this, this)) {}

void CqeScoreboard::open(Cqn cqn, const CqContext& context) {
  expected_.add(cqn).cqn = cqn;
  model_->open(cqn, context);
}

void CqeScoreboard::close(Cqn cqn) {
  model_->close(cqn);
  expected_.remove(cqn);
}

void CqeScoreboard::complete(Cqn cqn, uint32_t consumer, bool backed_up,
                             const Completion& completion) {
  backed_up_ = backed_up;
  consumer_ = consumer;
  model_->accept(cqn, completion);
}

void CqeScoreboard::check_entry(Cqn cqn, const CqContext& context, uint32_t index, uint32_t count,
                                ConstBytes entry) {
  Expected& expected = *expected_.find(cqn);
  if (expected.entries.empty()) {
    differ(cqn, fmt::format("the block writes entry {}, and the model does not", index));
  }
  const Entry& next = expected.entries.front();
  if (next.index != index) differ(cqn, both_values("producer index", next.index, index));
  if (next.count != count) differ(cqn, both_values("dma_entries_o", next.count, count));
  const ConstBytes model = ConstBytes(next.bytes).first(entry.size());
  if (!std::ranges::equal(model, entry)) {
    differ(cqn, fmt::format("entry {} differs in {}{}", index,
                            count == 0 ? first_difference(model, entry)
                                       : differences(model, entry, context.timestamps),
                            both_dumps(model, entry)));
  }
  expected.entries.pop();
  ++expected.entries_seen;
  --outstanding_;
}

void CqeScoreboard::check_event(Cqn cqn, bool overrun) {
  Expected& expected = *expected_.find(cqn);
  if (expected.events.empty() || expected.events.front().overrun != overrun) {
    differ(cqn, fmt::format("the block raises {}, and the model does not", event_name(overrun)));
  }
  if (expected.events.take().entries_before > expected.entries_seen) {
    differ(cqn, fmt::format("the block raises {} before it has written entry {}",
                            event_name(overrun), expected.entries.front().index));
  }
  --outstanding_;
}

void CqeScoreboard::check_done() const {
  if (outstanding_ == 0) return;
  for (const Expected* expected : expected_.in_order()) {
    if (!expected->entries.empty()) {
      differ(expected->cqn,
             fmt::format("entry {} is lost: the block is idle and has not written it",
                         expected->entries.front().index));
    }
    if (!expected->events.empty()) {
      differ(expected->cqn, fmt::format("{} is lost: the block is idle and has not raised it",
                                        event_name(expected->events.front().overrun)));
    }
  }
}

void CqeScoreboard::write_title(Cqn cqn, uint32_t index, uint32_t count, ConstBytes entry) {
  Entry& next = expected_.find(cqn)->entries.extend();
  next.index = index;
  next.count = count;
  std::ranges::copy(entry, next.bytes.begin());
  ++outstanding_;
}

void CqeScoreboard::expect_event(Cqn cqn, bool overrun) {
  Expected& expected = *expected_.find(cqn);
  expected.events.push({overrun, expected.entries_seen + expected.entries.size()});
  ++outstanding_;
}

std::string CqeScoreboard::differences(ConstBytes model, ConstBytes block, bool timestamps) const {
  const ConstBytes ours = layout_.within(model);
  const ConstBytes theirs = layout_.within(block);
  const CqeTraits traits = layout_.traits(ours, {link_, timestamps});
  std::vector<std::string> fields;
  for (const CqeField* field : layout_.fields) {
    if (field->valid_in(traits) && field->get(ours) != field->get(theirs)) {
      fields.push_back(both_values(field->name, field->get(ours), field->get(theirs)));
    }
  }
  // A signature differs whenever another field does, so it is no news.
  if (fields.size() > 1) {
    std::erase_if(fields, [](const std::string& text) { return text.starts_with("signature:"); });
  }
  return fields.empty() ? first_difference(model, block)
                        : fmt::to_string(fmt::join(fields, "; and in "));
}

}  // namespace hcasim::rtl
