#include "rtl_bridge/peer/script_player.hpp"

#include <fmt/core.h>

#include "rtl_bridge/peer/host_frames.hpp"

namespace hcasim::rtl {
namespace {

std::vector<uint8_t> bytes_of(const std::vector<Action::Datum>& data, const Values& values) {
  std::vector<uint8_t> bytes;
  for (const auto& [size, big_endian, value] : data) {
    bytes.resize(bytes.size() + size);
    const Bytes field = Bytes(bytes).last(size);
    set_little_endian(field, evaluate(value, values));
    if (big_endian) std::ranges::reverse(field);
  }
  return bytes;
}

}  // namespace

void ScriptPlayer::play(Occasion occasion, const Facts& facts, std::function<void()> on_start) {
  scripts_.push_back({occasion, facts, std::move(on_start), values_of(occasion, facts)});
}

void ScriptPlayer::drive(bool frame_under_way) {
  while (!frame_under_way && busy() && (action_ == nullptr || has_ended())) {
    action_ = nullptr;
    Script& script = scripts_.front();
    if (script.on_start) std::exchange(script.on_start, nullptr)();
    const std::vector<Action>& actions = design_.mapping.script(script.occasion);
    if (script.next == actions.size()) {
      scripts_.pop_front();
    } else if (const Action& action = actions[script.next++];
               action.condition.empty() || evaluate(action.condition, script.values) != 0) {
      start(action, script);
      frame_under_way = action.kind == Action::Kind::udp;
    }
  }
  ++cycles_;
}

void ScriptPlayer::start(const Action& action, const Script& script) {
  action_ = &action;
  cycles_ = 0;
  value_ = action.value.empty() ? 0 : evaluate(action.value, script.values);
  switch (action.kind) {
    case Action::Kind::write:
      return ports_.cfg->write(evaluate(action.target, script.values), value_,
                               "the write of " + action.place);
    case Action::Kind::set: return ports_.inputs.at(action.target).set(value_);
    case Action::Kind::offer: return ports_.channels.at(action.target).offer();
    case Action::Kind::udp: {
      const Route& route = script.facts.connection.route;
      const Station remote{Mac{route.destination}, be32(kIpv4InGid).get<uint32_t>(route.dgid)};
      return send_(
          udp_frame(remote, script.facts.station, value_, bytes_of(action.data, script.values)));
    }
    case Action::Kind::await_udp:
    case Action::Kind::wait: return;
  }
}

bool ScriptPlayer::has_ended() {
  switch (action_->kind) {
    case Action::Kind::write: return !ports_.cfg->busy();
    case Action::Kind::offer: return !ports_.channels.at(action_->target).pending();
    case Action::Kind::wait: return cycles_ >= value_;
    case Action::Kind::await_udp:
      if (cycles_ < design_.choice.stall_cycles) return false;
      throw Misbehaviour(fmt::format("{}: no datagram for port {} has come in {} cycles",
                                     action_->place, value_, cycles_));
    default: return true;
  }
}

bool ScriptPlayer::take(ConstBytes frame) {
  if (action_ == nullptr || action_->kind != Action::Kind::await_udp ||
      udp_port_of(frame) != value_)
    return false;
  action_ = nullptr;
  return true;
}

}  // namespace hcasim::rtl
