#pragma once

#include <vector>

#include "model/queues/cqe_writer.hpp"

namespace hcasim {

/// The completions that a CQE writer holds back to compress them.
class CqeSession {
 public:
  explicit CqeSession(const Family& family) : family_(family), format_(*family.compressor) {}

  std::span<const Completion> held() const { return held_; }
  /// Whether software could rebuild this completion from the session's title and a mini CQE.
  bool takes(const Completion& completion) const;
  void add(const Completion& completion) { held_.push_back(completion); }
  void clear() { held_.clear(); }

  /// For two completions or more. The title goes last, because its owner bit hands over them all.
  void write(Cqn cqn, const CqContext& context, CqeSlot slot, CompressionOutputs& outputs) const;

 private:
  using Entry = std::array<uint8_t, kMaxCqeSize>;

  Entry shared_part(Completion completion) const;

  const Family& family_;
  const CqeCompressor& format_;
  std::vector<Completion> held_;
};

}  // namespace hcasim
