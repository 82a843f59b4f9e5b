#include "runner/steps/kinds.hpp"

namespace hcasim::runner {
namespace {

struct ResizeCq : VerbStep {
  Ref cq;
  uint32_t cqe = 0;

  Action prepare(Run& run) const override {
    return [this, &run, &queue = run.objects.cqs[cq]] {
      queue.require(place);
      run.note(queue, "resize_cq", std::to_string(cqe));
      run.expect_errno(place, queue, "ibv_resize_cq", error,
                       errno_from(ibv_resize_cq(queue.handle, static_cast<int>(cqe))));
    };
  }
};

struct ModifyCq : VerbStep {
  Ref cq;
  ModerationSpec moderation;

  Action prepare(Run& run) const override {
    return [this, &run, &queue = run.objects.cqs[cq]] {
      queue.require(place);
      run.note(queue, "modify_cq");
      run.expect_errno(place, queue, "ibv_modify_cq", error, queue.moderate(moderation));
    };
  }
};

struct ModifySrq : VerbStep {
  Ref srq;
  uint32_t limit = 0;

  Action prepare(Run& run) const override {
    return [this, &run, &queue = run.objects.srqs[srq]] {
      queue.require(place);
      run.note(queue, "arm", "limit " + std::to_string(limit));
      run.expect_errno(place, queue, "ibv_modify_srq", error, queue.set_limit(limit));
    };
  }
};

using namespace type;

// clang-format off
const Table& resize_cq_keys() {
  static const Table table = keys_of_verb<ResizeCq>("resize_cq", "Gives a CQ a new ring, and keeps the completions that were not polled.")
    .required("cq", &ResizeCq::cq, name_of("CQ"), "Which CQ")
    .required("cqe", &ResizeCq::cqe, integer(0, 1 << 30), "Entries asked for");
  return table;
}

const Table& modify_cq_keys() {
  static const Table table = keys_of_verb<ModifyCq>("modify_cq", "Changes a CQ's moderation.")
    .required("cq", &ModifyCq::cq, name_of("CQ"), "Which CQ")
    .required("moderation", &ModifyCq::moderation, record(moderation_keys), "The new setting");
  return table;
}

const Table& modify_srq_keys() {
  static const Table table = keys_of_verb<ModifySrq>("modify_srq", "Arms an SRQ's limit again.")
    .required("srq", &ModifySrq::srq, name_of("SRQ"), "Which SRQ")
    .required("limit", &ModifySrq::limit, integer(0, 1 << 30), "As under `srqs`");
  return table;
}
// clang-format on

}  // namespace

void add_queue_steps(StepKinds& kinds) {
  kinds.push_back(step_kind<ResizeCq>(resize_cq_keys));
  kinds.push_back(step_kind<ModifyCq>(modify_cq_keys));
  kinds.push_back(step_kind<ModifySrq>(modify_srq_keys));
}

}  // namespace hcasim::runner
