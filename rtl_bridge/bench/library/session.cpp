#include "rtl_bridge/bench/library/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace hcasim::rtl::bench {
namespace {

std::vector<std::string> words_of(std::string_view arguments) {
  std::vector<std::string> words;
  std::istringstream text{std::string(arguments)};
  while (!(text >> std::ws).eof()) {
    if (!(text >> std::quoted(words.emplace_back())))
      throw std::invalid_argument("a double quote in the arguments is not closed");
  }
  return words;
}

std::vector<std::string> command_line(std::string_view slot, std::string_view arguments) {
  const std::vector<std::string> theirs = words_of(arguments);
  const auto has = [&theirs](std::string_view option) {
    return std::ranges::any_of(theirs, [option](auto& word) { return word.starts_with(option); });
  };
  if (has("--jobs") || has("-j"))
    throw std::invalid_argument("leave out --jobs; a bench has one design, so the runs take turns");
  // After a failure the design's state is unknown.
  std::vector<std::string> words{"run", "--jobs=1", "--fail-fast",
                                 fmt::format("--rtl={},bench_socket={}", slot, Command::kSocket)};
  if (slot.find(",lockstep=off") == std::string_view::npos) words.emplace_back("--lockstep");
  // A simulator may be slow, or stand at a breakpoint.
  if (!has("--timeout")) words.emplace_back("--timeout=0");
  words.insert(words.end(), theirs.begin(), theirs.end());
  return words;
}

hcasim_status verdict_of(int exit_status) {
  if (exit_status == 0) return HCASIM_PASSED;
  return exit_status == 1 ? HCASIM_FAILED : HCASIM_REFUSED;
}

}  // namespace

Session::Session(std::string_view slot, std::string_view arguments)
    : command_(command_line(slot, arguments)) {
  if (act_on(receive_message(command_.socket())) != HCASIM_RESET)
    throw std::invalid_argument("no run has begun:\n" + command_.printed());
  phase_ = Phase::opened;
}

hcasim_status Session::step(uint64_t now, bool idle) {
  if (now < now_)
    throw std::invalid_argument(fmt::format("time goes back from {} to {} ps", now_, now));
  now_ = now;
  if (phase_ == Phase::ended) return verdict_;
  if (phase_ == Phase::opened) {
    phase_ = Phase::in_reset;
    return HCASIM_RESET;
  }
  if (phase_ == Phase::in_reset) origin_ = now;
  phase_ = Phase::running;

  Step step{now - origin_, idle && !mailbox_.has_arrivals(), mailbox_.take_traffic()};
  if (step.now < next_ && step.idle == said_idle_ && step.traffic.empty()) return HCASIM_RUNNING;
  said_idle_ = step.idle;
  send_message(command_.socket(), std::move(step));
  return act_on(receive_message(command_.socket()));
}

hcasim_status Session::close() { return phase_ == Phase::ended ? verdict_ : end(HCASIM_FAILED); }

uint64_t Session::next_time() const {
  if (phase_ != Phase::running || mailbox_.has_arrivals()) return now_;
  return std::max(now_, origin_ + next_);
}

Mailbox& Session::mailbox_for_sending() {
  if (phase_ == Phase::running) return mailbox_;
  throw std::logic_error(phase_ == Phase::ended
                             ? "the scenarios have ended"
                             : "the run has not started; it does at the step after HCASIM_RESET");
}

hcasim_status Session::act_on(std::optional<Message> message) {
  if (!message) {
    end(HCASIM_FAILED);
    report_ += "\nhcasim has ended without a verdict";
    return verdict_;
  }
  if (const auto* last = std::get_if<End>(&*message)) return end(verdict_of(last->exit_status));
  if (auto* begin = std::get_if<Begin>(&*message)) {
    phase_ = Phase::in_reset;
    family_ = begin->family;
    mailbox_ = Mailbox(std::move(begin->channels));
    next_ = 0;
    return HCASIM_RESET;
  }
  auto& pause = std::get<Pause>(*message);
  next_ = pause.next;
  mailbox_.deliver(std::move(pause.traffic));
  return HCASIM_RUNNING;
}

hcasim_status Session::end(hcasim_status verdict) {
  phase_ = Phase::ended;
  verdict_ = verdict;
  command_.wait();
  report_ = command_.printed();
  if (verdict == HCASIM_FAILED && origin_ != 0) {
    report_ += fmt::format("\nThat run's time 0 is at {}.{:03} ns in the bench.", origin_ / 1000,
                           origin_ % 1000);
  }
  return verdict;
}

}  // namespace hcasim::rtl::bench
