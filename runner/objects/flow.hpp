#pragma once

#include "runner/objects/qp.hpp"

namespace hcasim::runner {

/// A steering rule.
class Flow : public Object {
 public:
  Flow(const RuleSpec& flow_spec, Qp& qp);

  bool exists() const override { return handle_ != nullptr; }
  int create() override;
  int destroy() override { return release(handle_, ibv_destroy_flow); }

  const RuleSpec& spec;

 private:
  Qp& qp_;
  ibv_flow* handle_ = nullptr;
};

}  // namespace hcasim::runner
