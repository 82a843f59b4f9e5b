#include "runner/objects/qp_rings.hpp"
#include "runner/steps/kinds.hpp"

namespace hcasim::runner {
namespace {

enum class Queue : uint8_t { send, receive, record };
const Choices kQueues{
    "queue", "", {{"send", Queue::send}, {"receive", Queue::receive}, {"record", Queue::record}}};

struct WriteWqe : Step {
  Ref qp;
  Queue queue = Queue::send;
  uint32_t index = 0;
  uint32_t offset = 0;
  Data data;

  Action prepare(Run& run) const override {
    return [this, &run, &owner = run.objects.qps[qp]] {
      owner.require(place);
      run.note(owner, "write_wqe", kQueues.name_of(raw(queue)));
      const QpRings rings(owner);
      const std::array all{rings.send, rings.receive, rings.record};
      write_ring(all[raw(queue)], index, offset, data);
    };
  }
};

struct WriteCqe : Step {
  Ref cq;
  uint32_t index = 0;
  uint32_t offset = 0;
  Data data;

  Action prepare(Run& run) const override {
    return [this, &run, &owner = run.objects.cqs[cq]] {
      owner.require(place);
      run.note(owner, "write_cqe");
      const Bytes ring = run.testbed.ring_of(owner.handle);
      const auto stride = static_cast<uint32_t>(ring.size() / (owner.handle->cqe + 1));
      write_ring({ring, stride}, index, offset, data);
    };
  }
};

struct RingDoorbell : Step {
  Ref qp;
  std::optional<uint32_t> offset;
  std::optional<Data> data;

  Action prepare(Run& run) const override {
    return [this, &run, &owner = run.objects.qps[qp]] {
      owner.require(place);
      run.note(owner, "doorbell");
      QpRings rings(owner);
      if (data) {
        rings.doorbell.resize(data->size().value_or(rings.doorbell.size()));
        data->write(rings.doorbell);
      }
      run.testbed.write_doorbell(owner.handle, offset.value_or(rings.doorbell_offset),
                                 rings.doorbell);
    };
  }
};

using namespace type;

// clang-format off
const Table& write_wqe_keys() {
  using S = WriteWqe;
  static const Table table = Keys<S>("write_wqe", "Writes into a QP's queue behind the provider's back. For a send that is to be polled, `patch` in `post_send` is easier.")
    .required("qp", &S::qp, name_of("QP"), "Which QP")
    .key("queue", &S::queue, choice(kQueues), "Which ring, or the doorbell record")
    .key("index", &S::index, integer(0, 0xffffffff), "Which slot, counted around the ring")
    .key("offset", &S::offset, size(0, 1 << 20), "Where in the slot")
    .required("data", &S::data, record(data_keys), "The bytes; `fill` and `pattern` reach to the slot's end");
  return table;
}

const Table& write_cqe_keys() {
  using S = WriteCqe;
  static const Table table = Keys<S>("write_cqe", "Writes into a CQ's ring, to see what the provider makes of an entry that no adapter would write.")
    .required("cq", &S::cq, name_of("CQ"), "Whose ring")
    .key("index", &S::index, integer(0, 0xffffffff), "Which entry, counted around the ring")
    .key("offset", &S::offset, size(0, 1 << 20), "Where in the entry")
    .required("data", &S::data, record(data_keys), "The bytes");
  return table;
}

const Table& doorbell_keys() {
  using S = RingDoorbell;
  static const Table table = Keys<S>("doorbell", "Writes to a QP's UAR page.")
    .shorthand("qp")
    .required("qp", &S::qp, name_of("QP"), "Whose page")
    .key("offset", &S::offset, bits(kLogPageSize + 1), "By default that of the send doorbell. On mlx4 the BlueFlame page follows at 0x1000")
    .key("data", &S::data, record(data_keys), "By default a send doorbell for this QP");
  return table;
}
// clang-format on

}  // namespace

void add_raw_steps(StepKinds& kinds) {
  kinds.push_back(step_kind<WriteWqe>(write_wqe_keys));
  kinds.push_back(step_kind<WriteCqe>(write_cqe_keys));
  kinds.push_back(step_kind<RingDoorbell>(doorbell_keys));
}

}  // namespace hcasim::runner
