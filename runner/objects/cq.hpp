#pragma once

#include "runner/objects/host.hpp"

namespace hcasim::runner {

/// What the provider returned for one completion.
struct WorkCompletion : ibv_wc {
  /// Only from a CQ with timestamps.
  uint64_t timestamp;
};

class Cq : public Object {
 public:
  Cq(const CqSpec& cq_spec, Host& cq_host) : Object("CQ", cq_spec, cq_host), spec(cq_spec) {}

  bool exists() const override { return handle != nullptr; }
  int create() override;
  int destroy() override;
  int moderate(const ModerationSpec& moderation);

  /// Takes one completion: returns 1, 0 if there is none, or the provider's error, below 0.
  int poll(WorkCompletion& wc);
  /// On the extended interface, ends the batch that `poll` began.
  void end_batch();

  const CqSpec& spec;
  ibv_cq* handle = nullptr;
  ibv_comp_channel* channel = nullptr;
  Cqn number{};

 private:
  ibv_cq* make();
  int poll_extended(WorkCompletion& wc);
  uint64_t wc_flags() const;

  ibv_cq_ex* extended_ = nullptr;
  bool in_batch_ = false;
};

}  // namespace hcasim::runner
