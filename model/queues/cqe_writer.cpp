#include "model/queues/cqe_writer.hpp"

#include "model/device/object_table.hpp"

namespace hcasim {
namespace {

class ModelCqeWriter final : public CqeWriter {
 public:
  ModelCqeWriter(const Family& family, CqeOutputs& outputs) : family_(family), outputs_(outputs) {}

  void open(Cqn cqn, const CqContext& context) override { rings_.add(cqn, Ring{context}); }
  void close(Cqn cqn) override { rings_.remove(cqn); }
  void resize(Cqn cqn, const CqContext& context) override { rings_.find(cqn)->context = context; }
  void drain() override {}

  bool accept(Cqn cqn, const Completion& completion) override {
    Ring& ring = *rings_.find(cqn);
    if (ring.full()) {
      ring.consumer = outputs_.consumer_index(cqn);
      if (ring.full()) {
        outputs_.overrun(cqn);
        return true;
      }
    }

    std::array<uint8_t, kMaxCqeSize> storage{};
    const Bytes entry = Bytes(storage).first(ring.context.cqe_size);
    const bool owner = (ring.producer >> ring.context.log_size & 1) != 0;
    family_.encode_cqe(completion, {ring.producer, owner, ring.context.timestamps}, entry);
    outputs_.write(cqn, ring.producer++, entry);
    if (completion.kind == CompletionKind::resize) return true;

    const bool solicited = completion.solicited || completion.failed();
    if (solicited) ring.after_solicited = ring.producer;
    if (ring.arming == Arming::next || (ring.arming == Arming::solicited && solicited))
      fire(cqn, ring);
    return true;
  }

  void arm(const Doorbell& doorbell) override {
    const Cqn cqn{doorbell.number};
    Ring& ring = *rings_.find(cqn);
    // Software has yet to take the event that answered this sequence number.
    if (ring.fired_sequence == doorbell.sequence) return;
    ring.sequence = doorbell.sequence;
    if (!doorbell.solicited_only) {
      ring.arming = Arming::next;
    } else if (ring.arming == Arming::none) {
      ring.arming = Arming::solicited;
    }
    // What software had not polled when it armed counts too, or an event could slip between its
    // last poll and the doorbell.
    const uint32_t unpolled = (ring.producer - doorbell.index) & kMask24;
    const bool solicited = ring.after_solicited && ring.producer - *ring.after_solicited < unpolled;
    if (ring.arming == Arming::next ? unpolled != 0 : solicited) fire(cqn, ring);
  }

 private:
  enum class Arming : uint8_t { none, next, solicited };

  struct Ring {
    CqContext context;
    uint32_t producer = 0;
    /// As last read. It is read again only when the ring looks full.
    uint32_t consumer = 0;
    std::optional<uint32_t> after_solicited;
    Arming arming = Arming::none;
    uint8_t sequence = 0;
    std::optional<uint8_t> fired_sequence;

    bool full() const {
      return !context.ignore_overrun && ((producer - consumer) & kMask24) >> context.log_size != 0;
    }
  };

  void fire(Cqn cqn, Ring& ring) {
    ring.arming = Arming::none;
    ring.fired_sequence = ring.sequence;
    outputs_.notify(cqn);
  }

  const Family& family_;
  CqeOutputs& outputs_;
  ObjectTable<Cqn, Ring> rings_;
};

}  // namespace

std::unique_ptr<CqeWriter> make_cqe_writer(const Family& family, CqeOutputs& outputs) {
  return std::make_unique<ModelCqeWriter>(family, outputs);
}

}  // namespace hcasim
