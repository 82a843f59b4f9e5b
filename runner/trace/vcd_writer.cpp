#include "runner/trace/vcd_writer.hpp"

#include <fmt/core.h>

#include <set>

#include "model/wire/packet.hpp"

namespace hcasim::runner {
namespace {

constexpr const char* kChangesFile = "changes";

/// The short name by which changes refer to a signal.
std::string code_for(size_t number) {
  constexpr size_t kLetters = 26;
  std::string code;
  for (++number; number != 0; number /= kLetters)
    code += static_cast<char>('a' + number % kLetters);
  return code;
}

/// A user's name as an identifier that differs from those `taken`.
std::string identifier(std::string_view name, std::set<std::string>& taken) {
  std::string text(name);
  std::ranges::replace_if(text, [](uint8_t c) { return std::isalnum(c) == 0; }, '_');
  while (text.empty() || !taken.insert(text).second) text += '_';
  return text;
}

}  // namespace

/// What each kind of event changes.
struct VcdWriter::Changes {
  VcdWriter& vcd;
  NodeId node;

  /// The signals of one scope.
  struct Part {
    VcdWriter& vcd;
    Signals& signals;

    const Part& set(std::string_view name, uint32_t width, uint64_t value) const {
      vcd.change(vcd.signal(signals, name, width), value);
      return *this;
    }
    const Part& count(std::string_view name) const {
      Signal& counter = vcd.signal(signals, name, 32);
      vcd.change(counter, static_cast<uint32_t>(counter.value.value_or(0) + 1));
      return *this;
    }
    const Part& pulse(std::string_view name) const { return set(name, 0, 0); }
  };
  Part in(Block block, uint32_t number) const {
    return {vcd, vcd.signals_of({node, block, number})};
  }

  void operator()(const PostEvent& post) const {
    in(post.shared ? Block::srq : Block::qp, post.queue)
        .count(post.is_send ? "sends_posted" : "receives_posted");
  }
  void operator()(const DoorbellEvent& event) const {
    const Doorbell& bell = event.doorbell;
    if (bell.kind == Doorbell::Kind::cq_arm) {
      in(Block::cq, bell.number).pulse("arm");
    } else if (bell.kind == Doorbell::Kind::eq_update) {
      in(Block::eq, bell.number).set("consumer_index", 24, bell.index & kMask24);
    } else {
      in(Block::qp, bell.number)
          .pulse("doorbell")
          .set("blueflame", 1, bell.kind == Doorbell::Kind::blueflame);
    }
  }
  void operator()(const WqeEvent& wqe) const {
    in(Block::qp, raw(wqe.qpn)).set("wqe_index", 16, wqe.index);
  }
  void operator()(const PacketEvent& event) const {
    const Transport& header = event.packet->transport;
    in(Block::port, 0)
        .set(event.outbound ? "tx_opcode" : "rx_opcode", 8,
             wire_opcode(header.service, header.type))
        .set(event.outbound ? "tx_psn" : "rx_psn", 24, raw(header.psn));
  }
  void operator()(const CqeEvent& cqe) const {
    in(Block::cq, raw(cqe.cqn))
        .set("producer_index", 32, cqe.index + 1)
        .set("owner", 1, vcd.cqes_.owner(cqe))
        .set("error", 1, vcd.cqes_.has(cqe, CqeTraits::error));
  }
  void operator()(const EqeEvent& event) const {
    in(Block::eq, raw(event.eqn))
        .count("producer_index")
        .set("owner", 1, event.eqe.owner)
        .set("type", 8, raw(event.eqe.type));
  }
  void operator()(const PollEvent& poll) const {
    in(Block::cq, raw(poll.cqn)).count("consumer_index");
  }
  void operator()(const QpStateEvent& state) const {
    in(Block::qp, raw(state.qpn)).set("state", 3, raw(state.to));
  }
  void operator()(const auto& /*other*/) const {}
};

VcdWriter::VcdWriter(const std::filesystem::path& path, const Subject& subject)
    : file_(path, "the waveform"),
      changes_(scratch_->path() / kChangesFile, "the waveform"),
      names_(subject.names),
      cqes_(subject.family.cqe) {}

void VcdWriter::on_event(const Event& event) {
  now_ = event.time;
  std::visit(Changes{*this, event.node}, event.data);
}

void VcdWriter::finish() {
  // One nanosecond more, so that viewers show the last values.
  changes_.write(fmt::format("#{}\n", now_ + kNanosecond));
  changes_.close();
  write_declarations();
  file_.append(scratch_->path() / kChangesFile);
  scratch_.reset();
  file_.close();
}

VcdWriter::Signals& VcdWriter::signals_of(const Scope& scope) {
  const auto [entry, is_new] = scopes_.try_emplace(scope);
  if (is_new) entry->second.scope_name = name_of(scope);
  return entry->second;
}

VcdWriter::Signal& VcdWriter::signal(Signals& signals, std::string_view name, uint32_t width) {
  const auto found = std::ranges::find(signals.all, name, &Signal::name);
  if (found != signals.all.end()) return *found;
  return signals.all.emplace_back(Signal{name, code_for(signals_++), width});
}

std::string VcdWriter::name_of(const Scope& scope) const {
  const auto [node, block, number] = scope;
  switch (block) {
    case Block::qp: return "qp_" + names_.qp(node, Qpn{number});
    case Block::srq: return "srq_" + names_.srq(node, Srqn{number});
    case Block::cq: return "cq_" + names_.cq(node, Cqn{number});
    case Block::eq: return fmt::format("eq_{}", number);
    case Block::port: break;
  }
  return "port";
}

void VcdWriter::change(Signal& signal, uint64_t value) {
  if (std::exchange(signal.value, value) == value && signal.width != 0) return;
  buffer_.clear();
  if (std::exchange(written_time_, now_) != now_) buffer_ << '#' << now_ << '\n';
  if (signal.width > 1) {
    buffer_ << 'b' << Binary{value} << ' ';
  } else {
    buffer_ << (signal.width == 0 || value != 0 ? '1' : '0');
  }
  changes_.write((buffer_ << signal.code << '\n').view());
}

void VcdWriter::write_declarations() {
  std::string text = "$version hcasim $end\n$timescale 1ps $end\n";
  std::string initial = "#0\n$dumpvars\n";
  std::set<std::string> hosts;
  for (auto scope = scopes_.begin(); scope != scopes_.end();) {
    const NodeId node = std::get<0>(scope->first);
    text += fmt::format("$scope module {} $end\n", identifier(names_.host(node), hosts));
    std::set<std::string> blocks;
    for (; scope != scopes_.end() && std::get<0>(scope->first) == node; ++scope) {
      text += fmt::format("$scope module {} $end\n", identifier(scope->second.scope_name, blocks));
      std::ranges::sort(scope->second.all, {}, &Signal::name);
      for (const Signal& each : scope->second.all) {
        text += fmt::format("$var {} {} {} {} $end\n", each.width == 0 ? "event" : "reg",
                            std::max(each.width, 1U), each.code, each.name);
        if (each.width != 0) initial += (each.width == 1 ? "0" : "b0 ") + each.code + '\n';
      }
      text += "$upscope $end\n";
    }
    text += "$upscope $end\n";
  }
  file_.write(text + "$enddefinitions $end\n" + initial + "$end\n");
}

}  // namespace hcasim::runner
