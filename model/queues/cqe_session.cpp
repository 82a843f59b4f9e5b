#include "model/queues/cqe_session.hpp"

namespace hcasim {

bool CqeSession::takes(const Completion& completion) const {
  if (completion.kind == CompletionKind::request || completion.kind == CompletionKind::resize ||
      completion.failed() || completion.scattered != 0) {
    return false;
  }
  if (held_.empty()) return true;
  const Completion& last = held_.back();
  return held_.size() < format_.session_size && completion.qpn == last.qpn &&
         completion.wqe_index == static_cast<uint16_t>(last.wqe_index + 1) &&
         shared_part(completion) == shared_part(last);
}

void CqeSession::write(Cqn cqn, const CqContext& context, CqeSlot slot,
                       CompressionOutputs& outputs) const {
  Entry storage{};
  const Bytes entry = Bytes(storage).first(context.cqe_size);
  std::span<const Completion> rest = held_;
  for (uint32_t array = 0; !rest.empty(); ++array) {
    const auto part = rest.first(std::min<size_t>(rest.size(), format_.array_size));
    format_.encode_array(part, context.compression, entry);
    outputs.write_array(cqn, slot.index + format_.array_offset(array), entry);
    rest = rest.subspan(part.size());
    storage = {};
  }
  format_.encode_title(held_, slot, entry);
  outputs.write_title(cqn, slot.index, held_.size(), entry);
}

/// Its CQE without the fields that a mini CQE carries, or that compression gives up.
CqeSession::Entry CqeSession::shared_part(Completion completion) const {
  completion.byte_count = completion.wqe_index = 0;
  completion.timestamp = 0;
  if (completion.frame) completion.frame->l3_sum = 0;
  Entry entry{};
  family_.encode_cqe(completion, {}, entry);
  return entry;
}

}  // namespace hcasim
