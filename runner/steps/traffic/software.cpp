#include "runner/steps/traffic/software.hpp"

#include <fmt/core.h>

namespace hcasim::runner {

void Software::Watcher::on_cqe(Cqn cqn) {
  if (const auto found = cores.find(raw(cqn)); found != cores.end()) found->second->on_cqe();
}

void Software::Watcher::on_write() {
  for (SendStream* stream : spinning) stream->look_at_memory();
}

Software::~Software() {
  for (const auto& [node, watcher] : watchers_) {
    if (watcher.before) tally.run.testbed.adapter(node).watch_memory(*watcher.before);
  }
}

SendStream& Software::add_sends(const FlowSpec& flow, Qp& from, Qp& to, SendStream::Pace pace,
                                MemoryWalk& local, MemoryWalk* remote) {
  SendStream& stream = sends.emplace_back(tally, flow, from, to, pace, local, remote);
  core_of(*from.send_cq).add(stream);
  return stream;
}

void Software::add_receives(const FlowSpec& flow, Qp& at,
                            const std::function<MemoryWalk&()>& memory, SendStream* answer) {
  ReceiveStream*& stream =
      receives_by_queue_[at.srq != nullptr ? static_cast<Object*>(at.srq) : &at];
  if (stream == nullptr) stream = &receives_.emplace_back(tally, at, flow, memory());
  stream->expect(at, flow);
  core_of(*at.recv_cq).add(at, *stream, answer);
}

Core& Software::core_of(Cq& cq) {
  Watcher& watcher = watchers_[cq.host.node];
  Core*& core = watcher.cores[raw(cq.number)];
  if (core != nullptr) return *core;
  core = &cores_.emplace_back(tally, cq);
  return *core;
}

void Software::run(std::optional<Time> within, bool may_lose) {
  start();
  wait(within, may_lose);
  // Nothing of this step acts any more, but the last poll takes its time.
  cores_.clear();
  for (auto& [node, watcher] : watchers_) watcher = {watcher.before};
  tally.run.spend(std::max(tally.finished, tally.run.now()) - tally.run.now());
}

void Software::start() {
  for (auto& [node, watcher] : watchers_) {
    MemoryWatch watch{.cqe_written = Callback<Cqn>::to<&Watcher::on_cqe>(&watcher)};
    if (!watcher.spinning.empty()) {
      watch.write_landed = Callback<>::to<&Watcher::on_write>(&watcher);
    }
    watcher.before = tally.run.testbed.adapter(node).watch_memory(watch);
  }
  if (Progress* progress = tally.run.hooks.progress) {
    progress->messages = progress->messages_left = tally.sends_due;
  }
  if (tally.stages != nullptr) tally.stages->reset();
  for (SendStream& stream : sends) stream.start();
  for (Core& core : cores_) core.start();
  for (ReceiveStream& stream : receives_) stream.fill_queue();
}

void Software::wait(std::optional<Time> within, bool may_lose) {
  const Time limit = tally.run.deadline(within);
  const auto done = [&] { return tally.sends_due == 0 && tally.receives_due == 0; };
  auto outcome = Scheduler::Outcome::stopped;
  while (outcome == Scheduler::Outcome::stopped && !done() && !tally.failure) {
    outcome = tally.run.testbed.scheduler().run(limit);
  }
  if (tally.failure) std::rethrow_exception(tally.failure);
  const bool only_losses = may_lose && outcome == Scheduler::Outcome::idle;
  if (done() || (tally.sends_due == 0 && only_losses)) return;
  tally.run.fail_waiting(
      tally.place,
      fmt::format("the completions of {} and {}", count_of(tally.sends_due, "send"),
                  count_of(tally.receives_due, "receive")),
      within);
}

}  // namespace hcasim::runner
