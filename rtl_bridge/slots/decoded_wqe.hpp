#pragma once

#include <string>

#include "model/queues/send_queue.hpp"

// A WQE as the send_queue slot's pins give it, and how that maps to the model's `SendWqe`.
namespace hcasim::rtl {

/// The values of wqe_status_o.
enum class WqeStatus : uint8_t { ok, unreadable, malformed, bad_opcode, bad_signature };

/// One of the outputs wqe_NAME_o.
struct RequestField {
  std::string_view name;
  uint32_t width;
  /// Whether a sound WQE has it.
  bool (*applies)(Service, Operation);
  uint64_t (*get)(const SendWqe&);
  void (*set)(SendWqe&, uint64_t);
};

inline constexpr size_t kRequestFieldCount = 11;
const std::array<RequestField, kRequestFieldCount>& request_fields();

struct DecodedWqe {
  uint16_t index = 0;
  WqeStatus status = WqeStatus::ok;
  uint8_t opcode = 0;
  std::array<uint64_t, kRequestFieldCount> fields{};
  std::vector<Sge> sges;
  /// Empty if the job found no WQE.
  std::vector<uint8_t> bytes;
};

/// The model's decoder for one queue, as far as a block has its job.
class WqeInterpreter {
 public:
  WqeInterpreter(const Family& family, const QpContext& context, WqeRules rules)
      : family_(family), rules_(rules), room_(room_for_wqe(family, context)) {}

  /// Whether a block only fetches the queue's WQEs.
  bool is_special() const { return rules_.role != QpRole::plain; }

  /// In what the block differs from the model, which has fetched `bytes`; or empty.
  std::string difference(const SendQueue::Fetched& fetched, ConstBytes bytes,
                         const DecodedWqe& block) const;
  /// Throws a Misbehaviour if the transport cannot act on it.
  void check_usable(const DecodedWqe& block) const;
  /// Takes what the block has decoded, and the rest from the bytes that it has delivered.
  Fault adopt(const DecodedWqe& block, SendWqe& wqe) const;

 private:
  bool is_opaque(uint8_t opcode) const;
  WqeStatus status_of(const Fault& fetch, const Fault& decode, uint8_t opcode) const;
  Reason reason_for(const DecodedWqe& block, const Fault& decode) const;

  const Family& family_;
  WqeRules rules_;
  uint32_t room_;
};

}  // namespace hcasim::rtl
