#include "rtl_bridge/transactor/transactor.hpp"

#include <fmt/core.h>

#include <utility>

#include "rtl_bridge/errors.hpp"

namespace hcasim::rtl::bench {

void* Transactor::add_port(const std::string& name, uint32_t width, bool is_input) {
  void* storage = storage_.emplace_back().data();
  pins_.push_back({name, width, is_input, {storage, width}});
  return storage;
}

uint32_t Transactor::width_of(std::string_view name) const {
  if (name == "idle_o" || name == "flush_valid_i") return 1;
  if (name == "cpl_hash_i") return 32;
  // So that a frame spends few cycles here.
  return name == "tx_in_tdata_i" ? Pin::kMaxWidth : 0;
}

void Transactor::eval(Time time) {
  if (lanes_.empty()) begin();
  if (remote_->playing != this) return stay_out_of_it();
  wait_for_bench(time);
  clock_stopped_ = false;
  if (running_.bit() == 0) return;
  clock_.bit() == 0 ? answer(time) : transfer();
}

/// One that the slot lacks leads nowhere.
Pin Transactor::pin(std::string_view name) {
  const auto found = std::ranges::find(pins_, name, &NamedPin::name);
  return found == pins_.end() ? Pin(storage_.emplace_back().data(), 64) : found->pin;
}

void Transactor::begin() {
  clock_ = pin("clk_i");
  running_ = pin("rst_ni");
  idle_ = pin("idle_o");
  pin("features_o").set(remote_->features);
  Begin message{static_cast<uint32_t>(pin("family_i").get())};
  for (ChannelPins& pins : ChannelPins::among(pins_)) {
    message.channels.push_back(pins.channel());
    lanes_.push_back({std::move(pins)});
  }
  remote_->playing = this;
  apply(exchange(std::move(message)));
}

Step Transactor::exchange(Message message) const {
  std::optional<Message> reply;
  if (send_message(remote_->socket, std::move(message))) reply = receive_message(remote_->socket);
  if (reply && std::holds_alternative<Step>(*reply)) return std::get<Step>(*std::move(reply));
  throw Misbehaviour("the bench has ended before the scenario; step it until it has the verdict");
}

void Transactor::apply(Step step) {
  bench_time_ = step.now;
  idle_since_ = step.idle ? std::optional(idle_since_.value_or(step.now)) : std::nullopt;
  for (const uint32_t channel : step.traffic.taken) lanes_.at(channel).full = false;
  for (Transaction& sent : step.traffic.sent)
    lanes_.at(sent.channel).waiting.push_back({step.now, sent_by_bench_++, std::move(sent)});
}

void Transactor::wait_for_bench(Time time) {
  while (time > bench_time_) {
    Step step = exchange(Pause{time, std::exchange(traffic_, {})});
    if (clock_stopped_ && step.now < time && !step.traffic.sent.empty()) {
      // Or the slot's last edge would hold the verdict back until the bench had got that far.
      remote_->playing = nullptr;
      throw Misbehaviour(
          fmt::format("the bench has sent on {} at {:.3f} ns, after it had said that it was idle",
                      lanes_.at(step.traffic.sent.front().channel).pins.channel().name,
                      static_cast<double>(step.now) / kNanosecond));
    }
    apply(std::move(step));
  }
}

bool Transactor::is_due(const Waiting& waiting, Time time) const {
  return waiting.due <= time && (!remote_->in_order || waiting.number == taken_by_slot_);
}

void Transactor::answer(Time time) {
  bool idle = idle_since_ && *idle_since_ <= time;
  for (const auto& [pins, full, waiting] : lanes_) {
    if (pins.channel().to_bench) {
      pins.set_ready(!full);
    } else {
      const bool offers = !waiting.empty() && is_due(waiting.front(), time);
      pins.offer(offers ? &waiting.front().transaction : nullptr);
      idle &= waiting.empty();
    }
  }
  idle_.bit() = idle;
  clock_stopped_ = idle;
}

void Transactor::transfer() {
  for (uint32_t channel = 0; channel < lanes_.size(); ++channel) {
    auto& [pins, full, waiting] = lanes_[channel];
    if (!pins.channel().to_bench) {
      if (waiting.empty() || !pins.advance(waiting.front().transaction)) continue;
      waiting.pop_front();
      ++taken_by_slot_;
      traffic_.taken.push_back(channel);
    } else if (std::optional<Transaction> transaction = pins.collect()) {
      transaction->channel = channel;
      traffic_.sent.push_back(*std::move(transaction));
      full = true;
      idle_since_.reset();
    }
  }
}

void Transactor::stay_out_of_it() {
  idle_.bit() = 1;
  for (const Lane& lane : lanes_) {
    if (!lane.pins.valid()) continue;
    throw Misbehaviour(
        "a `random` step has reset the bench's design, which the adapter still needs; give that "
        "step a scenario of its own");
  }
}

}  // namespace hcasim::rtl::bench
