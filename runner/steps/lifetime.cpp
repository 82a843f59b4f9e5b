#include "runner/objects/qp_rings.hpp"
#include "runner/steps/kinds.hpp"

namespace hcasim::runner {
namespace {

struct ObjectStep : VerbStep {
  Ref qp;
  Ref cq;
  Ref srq;
  Ref buffer;
  Ref window;
  Ref flow;

  Object& object(Objects& objects) const {
    std::vector<Object*> named{objects.qps.find(qp),         objects.cqs.find(cq),
                               objects.srqs.find(srq),       objects.buffers.find(buffer),
                               objects.windows.find(window), objects.flows.find(flow)};
    std::erase(named, nullptr);
    if (named.size() != 1) refuse(place, "name one qp, cq, srq, buffer, window or flow");
    return *named.front();
  }
};

struct Create : ObjectStep {
  Action prepare(Run& run) const override {
    return [this, &run, &made = object(run.objects), as_qp = run.objects.qps.find(qp)] {
      if (made.exists()) refuse(place, made.title() + " exists already; give it 'later: true'");
      run.note(made, "create");
      int actual = made.create();
      if (actual == 0 && as_qp != nullptr) actual = as_qp->walk_to(as_qp->start_state());
      run.expect_errno(place, made, "create", error, actual);
    };
  }
};

struct Destroy : ObjectStep {
  Action prepare(Run& run) const override {
    return [this, &run, &doomed = object(run.objects)] {
      doomed.require(place);
      run.note(doomed, "destroy");
      run.expect_errno(place, doomed, "destroy", error, doomed.destroy());
      if (doomed.exists()) return;
      if (qp) run.journal.forget(run.objects.qps[qp]);
      if (cq) run.journal.forget(run.objects.cqs[cq]);
      if (srq) run.journal.forget(run.objects.srqs[srq]);
    };
  }
};

struct RevokeDma : Step {
  Ref buffer;
  Ref qp;
  Ref cq;

  Action prepare(Run& run) const override {
    if (!buffer && !qp && !cq) refuse(place, "revoke_dma: expected a 'buffer', 'qp' or 'cq'");
    return [this, &run] {
      const auto revoke = [&](const Object& owner, ConstBytes memory) {
        run.note(owner, "revoke");
        run.testbed.revoke_dma(owner.host.node, memory);
      };
      if (const Buffer* named = run.objects.buffers.find(buffer)) revoke(*named, named->bytes);
      if (const Qp* named = run.objects.qps.find(qp)) {
        named->require(place);
        // Both rings lie in one mapping.
        revoke(*named, QpRings(*named).send.bytes);
      }
      if (const Cq* named = run.objects.cqs.find(cq)) {
        named->require(place);
        revoke(*named, run.testbed.ring_of(named->handle));
      }
    };
  }
};

using namespace type;

// clang-format off
template <class S>
Table keys_of_object_step(std::string_view name, std::string_view help) {
  return keys_of_verb<S>(name, help)
    .key("qp", &S::qp, name_of("QP"), "A QP")
    .key("cq", &S::cq, name_of("CQ"), "Or a CQ")
    .key("srq", &S::srq, name_of("SRQ"), "Or an SRQ")
    .key("buffer", &S::buffer, name_of("buffer"), "Or a buffer's region; its memory stays")
    .key("window", &S::window, name_of("window"), "Or a window")
    .key("flow", &S::flow, name_of("flow"), "Or a steering rule");
}
const Table& create_keys() {
  static const Table table = keys_of_object_step<Create>("create", "Makes an object that is for `later` or was destroyed, as set-up would.");
  return table;
}
const Table& destroy_keys() {
  static const Table table = keys_of_object_step<Destroy>("destroy", "Destroys an object, or deregisters a buffer. Later requests can still use its old key or number.");
  return table;
}

const Table& revoke_dma_keys() {
  static const Table table = Keys<RevokeDma>("revoke_dma", "From now on the IOMMU refuses the pages of a buffer or a ring, though they are registered.")
    .shorthand("buffer")
    .key("buffer", &RevokeDma::buffer, name_of("buffer"), "A buffer")
    .key("qp", &RevokeDma::qp, name_of("QP"), "A QP's send and receive queues")
    .key("cq", &RevokeDma::cq, name_of("CQ"), "A CQ's ring");
  return table;
}
// clang-format on

}  // namespace

void add_lifetime_steps(StepKinds& kinds) {
  kinds.push_back(step_kind<Create>(create_keys));
  kinds.push_back(step_kind<Destroy>(destroy_keys));
  kinds.push_back(step_kind<RevokeDma>(revoke_dma_keys));
}

}  // namespace hcasim::runner
