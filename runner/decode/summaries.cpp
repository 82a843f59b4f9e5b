#include "runner/decode/summaries.hpp"

#include <memory>
#include <utility>

#include "firmware_if/mlx4/cqe.hpp"
#include "firmware_if/mlx5/cqe.hpp"
#include "runner/decode/names.hpp"

namespace hcasim::runner::decode {
namespace {

using Awaits = Backlog::Awaits;

void add_mlx4(Phrases& phrases, Backlog& backlog) {
  using namespace mlx4::cqe;
  const auto error = [](const Match& match, uint64_t syndrome, uint64_t vendor) {
    LoggedCqe cqe = LoggedCqe::error(mlx4::family(), match.first_line, syndrome);
    cqe.set(kVendorError, vendor);
    cqe.set(kOpcode, Opcode::error);
    return cqe;
  };
  // libmlx4 and mlx4_ib.
  phrases.add("err QPN %x WQE index %x vendor syndrome %x opcode %x",
              [&, error](const Match& match) {
                const auto [qpn, index, vendor, last_byte, unused1, unused2] = match.numbers;
                LoggedCqe cqe = error(match, raw(Syndrome::local_qp_operation), vendor);
                cqe.set(kQpn, qpn);
                // On a little-endian host, libmlx4 swaps the index as if it had 32 bits.
                cqe.set(kWqeIndex, index > kWqeIndex.max() ? index >> 16 : index);
                cqe.set(kIsSend, last_byte >> 6);
                cqe.set(kOpcode, last_byte);
                backlog.add(cqe, Awaits::dump);
              });
  // mlx4_en.
  const auto ethernet = [&, error](bool is_send, size_t first) {
    return [&, error, is_send, first](const Match& match) {
      LoggedCqe cqe = error(match, match.numbers[first + 1], match.numbers[first]);
      cqe.set(kIsSend, is_send);
      backlog.add(cqe, Awaits::dump);
    };
  };
  phrases.add("CQE error cqn %x ci %x vendor syndrome %x syndrome %x", ethernet(true, 2));
  phrases.add("CQE error vendor syndrome %x syndrome %x", ethernet(true, 0));
  phrases.add("CQE completed in error vendor syndrom|syndrome %d syndrom|syndrome %d",
              ethernet(false, 0));
}

using namespace mlx5::cqe;

/// mlx5_ib's two lines of debugging output. For all but three syndromes, a dump came before them.
void add_mlx5_kernel(Phrases& phrases, Backlog& backlog) {
  const auto opcode = std::make_shared<std::optional<Opcode>>();
  phrases.add("Requestor error cqe", [opcode](const Match&) { *opcode = Opcode::requester_error; });
  phrases.add("Responder error cqe", [opcode](const Match&) { *opcode = Opcode::responder_error; });
  phrases.add("pid %d syndrome %x vendor syndrome %x", [&backlog, opcode](const Match& match) {
    const std::optional<Opcode> named = std::exchange(*opcode, std::nullopt);
    const uint64_t syndrome = match.numbers[1];
    if (syndrome != raw(Syndrome::flushed) && syndrome != raw(Syndrome::retries_exceeded) &&
        syndrome != raw(Syndrome::rnr_retries_exceeded)) {
      return;
    }
    LoggedCqe cqe = LoggedCqe::error(mlx5::family(), match.first_line, syndrome);
    cqe.set(kVendorError, match.numbers[2]);
    if (named) cqe.set(kOpcode, *named);
    backlog.add(cqe, Awaits::nothing);
  });
}

void add_mlx5_ethernet(Phrases& phrases, Backlog& backlog) {
  // Each number of the pattern goes to one of `fields`.
  const auto add = [&](std::string_view pattern, std::vector<Field> fields,
                       std::optional<Opcode> opcode) {
    phrases.add(pattern, [&backlog, fields = std::move(fields), opcode](const Match& match) {
      LoggedCqe cqe = LoggedCqe::error(mlx5::family(), match.first_line, 0);
      if (opcode) cqe.set(kOpcode, *opcode);
      for (size_t i = 0; i < fields.size(); ++i) cqe.set(fields[i], match.numbers[i]);
      if (cqe.is(CqeTraits::error)) backlog.add(cqe, Awaits::dump);
    });
  };
  // mlx5e.
  add("cqe on cqn * ci * qn|sqn %x opcode %x syndrome %x vendor syndrome %x",
      {kQpn, kOpcode, kSyndrome, kVendorError}, std::nullopt);
  add("cqe on cqn * ci * sqn %x syndrome %x vendor syndrome %x", {kQpn, kSyndrome, kVendorError},
      Opcode::requester_error);
  // DPDK.
  add("CQE error syndrome %x CQN * SQN %d wqe_counter %d", {kSyndrome, kQpn, kWqeCounter},
      Opcode::requester_error);
  add("CQE error syndrome %x CQN * RQN * wqe_counter %d", {kSyndrome, kWqeCounter},
      Opcode::responder_error);
}

/// UCX prints the codes, then the queue on a second line. Until 2019 it had one line, queue first.
class Ucx {
 public:
  explicit Ucx(Backlog& backlog) : backlog_(backlog) {}

  /// Each line starts with "[host:pid:thread]" and the name of the source file.
  void on_file_name(const Match& match) {
    const std::string_view prefix = match.line->before(*match.last);
    const size_t close = prefix.rfind(']');
    const size_t open = prefix.rfind('[', close);
    source_ = open < close ? std::hash<std::string_view>()(prefix.substr(open, close - open)) : 0;
    queue_.reset();
    receive_ = false;
  }

  void on_queue(const Match& match) { queue_ = {match.numbers[0], match.numbers[1]}; }

  /// For a year and a half, a receive's message had its WQE in place of the error's name.
  void on_receive_wqe(const Match& /*match*/) { receive_ = true; }

  void on_codes(const Match& match) {
    LoggedCqe cqe = LoggedCqe::error(mlx5::family(), match.first_line, match.numbers[0]);
    cqe.set(kVendorError, match.numbers[1]);
    if (match.numbers[0] >= raw(Syndrome::remote_invalid_request) || receive_) {
      cqe.set(kOpcode, receive_ ? Opcode::responder_error : Opcode::requester_error);
    }
    if (queue_) set_queue(cqe, queue_->first, queue_->second);
    queue_.reset();
    receive_ = false;
    backlog_.add(cqe, Awaits::second_line, source_);
  }

  void on_hardware_codes(const Match& match) {
    if (Backlog::Entry* entry = backlog_.find_first_line(source_)) {
      entry->cqe.set(kHardwareErrorType, match.numbers[0]);
      entry->cqe.set(kHardwareError, match.numbers[1]);
    }
  }

  void on_send_queue(const Match& match) { on_second_line(match, Opcode::requester_error); }
  void on_shared_queue(const Match& match) { on_second_line(match, Opcode::responder_error); }

  /// The operation's name ends the message.
  void on_operation(const Match& match) {
    Backlog::Entry* entry = backlog_.find_first_line(source_);
    if (entry == nullptr || !entry->cqe.get(kQpn)) return;
    if (const auto opcode = ucx_wqe_opcode(match.last->text)) {
      entry->cqe.set(kOpcode, Opcode::requester_error);
      entry->cqe.set(kWqeOpcode, *opcode);
    } else if (match.last->text == "RECV") {
      entry->cqe.set(kOpcode, Opcode::responder_error);
    } else {
      return;
    }
    entry->awaits = Awaits::nothing;
  }

 private:
  static void set_queue(LoggedCqe& cqe, uint64_t qpn, uint64_t index) {
    cqe.set(kQpn, qpn);
    cqe.set(kWqeCounter, index);
  }

  void on_second_line(const Match& match, Opcode opcode) {
    Backlog::Entry* entry = backlog_.find_first_line(source_);
    if (entry == nullptr || entry->cqe.get(kQpn)) return;
    set_queue(entry->cqe, match.numbers[0], match.numbers[1]);
    if (!entry->cqe.get(kOpcode)) entry->cqe.set(kOpcode, opcode);
    if (opcode == Opcode::responder_error) entry->awaits = Awaits::nothing;
  }

  Backlog& backlog_;
  size_t source_ = 0;
  /// The QP and the WQE's index, where they come before the codes.
  std::optional<std::pair<uint64_t, uint64_t>> queue_;
  bool receive_ = false;
};

void add_ucx(Phrases& phrases, Backlog& backlog) {
  const auto ucx = std::make_shared<Ucx>(backlog);
  const auto add = [&](std::string_view pattern, void (Ucx::*action)(const Match&)) {
    phrases.add(pattern, std::bind_front(action, ucx));
  };
  add("ib_mlx5_log", &Ucx::on_file_name);
  add("Error on QP %x wqe %d", &Ucx::on_queue);
  add("Error on * * QP %x wqe %d", &Ucx::on_queue);
  add("strides %d", &Ucx::on_receive_wqe);
  add("synd %x vend %x", &Ucx::on_codes);
  add("hw_synd %d %d", &Ucx::on_hardware_codes);
  add("RC|UD|DCI|unknown QP %x wqe %d", &Ucx::on_send_queue);
  add("SRQ QP %x wqe %d", &Ucx::on_shared_queue);
  add("wqe %d *", &Ucx::on_operation);
  add("opcode *", &Ucx::on_operation);
}

}  // namespace

void add_summaries(Phrases& phrases, Backlog& backlog) {
  add_mlx4(phrases, backlog);
  add_mlx5_kernel(phrases, backlog);
  add_mlx5_ethernet(phrases, backlog);
  add_ucx(phrases, backlog);
}

}  // namespace hcasim::runner::decode
