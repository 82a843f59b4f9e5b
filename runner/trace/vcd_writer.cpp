#include "runner/trace/vcd_writer.hpp"

#include <fmt/compile.h>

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

  void set(Block block, uint32_t number, std::string_view name, uint32_t width,
           uint64_t value) const {
    vcd.change(vcd.signal({node, block, number}, name, width), value);
  }
  void count(Block block, uint32_t number, std::string_view name) const {
    Signal& counter = vcd.signal({node, block, number}, name, 32);
    vcd.change(counter, static_cast<uint32_t>(counter.value.value_or(0) + 1));
  }
  void pulse(Block block, uint32_t number, std::string_view name) const {
    set(block, number, name, 0, 0);
  }

  void operator()(const PostEvent& post) const {
    count(post.shared ? Block::srq : Block::qp, post.queue,
          post.is_send ? "sends_posted" : "receives_posted");
  }
  void operator()(const DoorbellEvent& event) const {
    const Doorbell& bell = event.doorbell;
    if (bell.kind == Doorbell::Kind::cq_arm) {
      pulse(Block::cq, bell.number, "arm");
    } else if (bell.kind == Doorbell::Kind::eq_update) {
      set(Block::eq, bell.number, "consumer_index", 24, bell.index & kMask24);
    } else {
      pulse(Block::qp, bell.number, "doorbell");
      set(Block::qp, bell.number, "blueflame", 1, bell.kind == Doorbell::Kind::blueflame);
    }
  }
  void operator()(const WqeEvent& wqe) const {
    set(Block::qp, raw(wqe.qpn), "wqe_index", 16, wqe.index);
  }
  void operator()(const PacketEvent& event) const {
    const Transport& header = event.packet->transport;
    set(Block::port, 0, event.outbound ? "tx_opcode" : "rx_opcode", 8,
        wire_opcode(header.service, header.type));
    set(Block::port, 0, event.outbound ? "tx_psn" : "rx_psn", 24, raw(header.psn));
  }
  void operator()(const CqeEvent& cqe) const {
    set(Block::cq, raw(cqe.cqn), "producer_index", 32, cqe.index + 1);
    set(Block::cq, raw(cqe.cqn), "owner", 1, vcd.cqes_.owner(cqe));
    set(Block::cq, raw(cqe.cqn), "error", 1, vcd.cqes_.has(cqe, CqeTraits::error));
  }
  void operator()(const EqeEvent& event) const {
    count(Block::eq, raw(event.eqn), "producer_index");
    set(Block::eq, raw(event.eqn), "owner", 1, event.eqe.owner);
    set(Block::eq, raw(event.eqn), "type", 8, raw(event.eqe.type));
  }
  void operator()(const PollEvent& poll) const {
    count(Block::cq, raw(poll.cqn), "consumer_index");
  }
  void operator()(const QpStateEvent& state) const {
    set(Block::qp, raw(state.qpn), "state", 3, raw(state.to));
  }
  void operator()(const auto& /*other*/) const {}
};

VcdWriter::VcdWriter(std::filesystem::path path, const Subject& subject)
    : file_(std::move(path), "the waveform"),
      changes_(scratch_.path() / kChangesFile, "the waveform"),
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
  file_.append(scratch_.path() / kChangesFile);
  file_.close();
}

VcdWriter::Signal& VcdWriter::signal(const Scope& scope, std::string_view name, uint32_t width) {
  Signals& signals = scopes_[scope];
  auto found = signals.by_name.find(name);
  if (found == signals.by_name.end()) {
    signals.scope_name = name_of(scope);
    found = signals.by_name.emplace(name, Signal{code_for(signals_++), width}).first;
  }
  return found->second;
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
  const auto out = std::back_inserter(buffer_);
  if (std::exchange(written_time_, now_) != now_) fmt::format_to(out, FMT_COMPILE("#{}\n"), now_);
  if (signal.width > 1) {
    fmt::format_to(out, FMT_COMPILE("b{:b} "), value);
  } else {
    buffer_ += signal.width == 0 || value != 0 ? '1' : '0';
  }
  changes_.write(buffer_.append(signal.code) += '\n');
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
      for (const auto& [name, each] : scope->second.by_name) {
        text += fmt::format("$var {} {} {} {} $end\n", each.width == 0 ? "event" : "reg",
                            std::max(each.width, 1U), each.code, name);
        if (each.width != 0) initial += (each.width == 1 ? "0" : "b0 ") + each.code + '\n';
      }
      text += "$upscope $end\n";
    }
    text += "$upscope $end\n";
  }
  file_.write(text + "$enddefinitions $end\n" + initial + "$end\n");
}

}  // namespace hcasim::runner
