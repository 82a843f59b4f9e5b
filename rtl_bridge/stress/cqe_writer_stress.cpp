#include "rtl_bridge/slots/cqe_writer_slot.hpp"
#include "rtl_bridge/stress/random_completion.hpp"
#include "rtl_bridge/stress/stress.hpp"
#include "rtl_bridge/stress/table.hpp"

namespace hcasim::rtl {
namespace {

constexpr uint32_t kLogLargestRing = 22;
/// It holds all that can be inside a block, with a session of compressed CQEs.
constexpr uint32_t kLogRoomyRing = 8;
/// It is never closed and never overruns, so that its counters wrap.
constexpr Cqn kLastingCq{0};

/// Plays the adapter in front of the block, and the software behind it.
class CqeWriterStress final : CqeOutputs, CompressionOutputs {
 public:
  CqeWriterStress(const Placement& placement, const AdapterProfile& profile, Jobs jobs)
      : jobs_(std::move(jobs)),
        family_(*profile.family),
        dice_(placement.stimulus.seed),
        slot_(placement, scheduler_, profile, LinkType::ethernet, *this, this) {
    slot_.overlap_jobs();
  }

  uint64_t run(uint32_t most_cqs) {
    const uint32_t room = largest_table(most_cqs, [this](uint32_t place) { return holds(place); });
    cqs_.resize(room);
    for (uint32_t number = 0; number < cqs_.size(); ++number) open(Cqn{number});
    BusyFew busy(room);
    while (jobs_.remain() && !slot_.halted()) {
      act(Cqn{busy.pick(dice_)});
      // A place that the block refuses must not harm the one that it would alias.
      if (room < most_cqs && dice_.one_in(300)) {
        settle();
        holds(room + busy.pick(dice_));
      }
    }
    settle();
    slot_.finish();
    return slot_.cycles();
  }

 private:
  struct Cq {
    CqContext context;
    uint32_t written = 0;
    uint32_t polled = 0;
    uint32_t events = 0;
    /// Software polls at one in so many chances.
    uint32_t sloth = 1;
    bool overran = false;
  };

  bool has(Feature feature) const { return slot_.ports().has(feature); }
  Cq& cq_of(Cqn cqn) { return cqs_[raw(cqn)]; }

  void settle() {
    while (!slot_.flush()) scheduler_.run();
  }

  bool holds(uint32_t place) {
    slot_.try_place(place);
    settle();
    return !slot_.halted() && !slot_.ports().cfg.refused();
  }

  void act(Cqn cqn) {
    const uint64_t roll = dice_.below(1000);
    if (cqn != kLastingCq && (roll < 3 || cq_of(cqn).overran)) {
      settle();
      slot_.close(cqn);
      open(cqn);
    } else if (roll < 8) {
      if (has(Feature::resize)) resize(cqn);
    } else if (roll < 20) {
      settle();
    } else if (roll < 80) {
      slot_.caught_up(cqn);
    } else if (roll < 380) {
      if (has(Feature::arming)) arm(cqn);
    } else {
      complete_some(cqn);
    }
  }

  uint8_t random_log_size(Cqn cqn, const CqContext& context) {
    const bool compresses = context.compression != CqeCompression::none;
    if (cqn == kLastingCq || (compresses && context.ignore_overrun))
      return dice_.between(kLogRoomyRing, kLogLargestRing);
    return dice_.between(0, dice_.one_in(4) ? kLogLargestRing : kLogRoomyRing);
  }

  void open(Cqn cqn) {
    Cq& cq = cq_of(cqn) = {};
    CqContext& context = cq.context;
    context.cqe_size = dice_.flip() ? family_.cqe.size : kMaxCqeSize >> dice_.below(2);
    context.ignore_overrun = dice_.one_in(4);
    if (family_.compressor == nullptr) {
      context.timestamps = has(Feature::timestamps) && dice_.flip();
    } else if (has(Feature::compression)) {
      context.compression =
          static_cast<CqeCompression>(dice_.between(0, raw(CqeCompression::checksum_and_index)));
    }
    context.log_size = random_log_size(cqn, context);
    if (cqn != kLastingCq) cq.sloth = 1U << dice_.below(8);
    slot_.open(cqn, context);
  }

  void resize(Cqn cqn) {
    complete(cqn, {.kind = CompletionKind::resize});
    settle();
    CqContext& context = cq_of(cqn).context;
    context.log_size = random_log_size(cqn, context);
    slot_.resize(cqn, context);
  }

  /// Now and then software has not yet taken the last event.
  void arm(Cqn cqn) {
    const Cq& cq = cq_of(cqn);
    slot_.arm({.kind = Doorbell::Kind::cq_arm,
               .number = raw(cqn),
               .index = consumer_index(cqn),
               .sequence = static_cast<uint8_t>((cq.events - (dice_.one_in(4) ? 1 : 0)) % 4),
               .solicited_only = dice_.flip()});
  }

  void complete_some(Cqn cqn) {
    constexpr uint32_t kLongestBurst = 150;
    const Cq& cq = cq_of(cqn);
    const bool scatters = family_.compressor != nullptr && has(Feature::scatter);
    Completion completion =
        random_completion(dice_, {scatters ? cq.context.cqe_size / 2U : 0,
                                  has(Feature::raw_ethernet), slot_.ports().hash.has_value()});
    const uint32_t count = dice_.one_in(10) ? dice_.between(2, kLongestBurst >> dice_.below(4)) : 1;
    for (uint32_t done = 0; done < count && !cq.overran; ++done) {
      complete(cqn, completion);
      follow_on(dice_, completion);
    }
  }

  void complete(Cqn cqn, const Completion& completion) {
    while (!slot_.accept(cqn, completion)) scheduler_.run();
    jobs_.count_one();
  }

  uint32_t consumer_index(Cqn cqn) override {
    Cq& cq = cq_of(cqn);
    if (dice_.one_in(cq.sloth))
      cq.polled = cq.written - dice_.below(std::min(cq.written - cq.polled, 3U) + 1);
    return cq.polled & kMask24;
  }
  void write(Cqn cqn, uint32_t index, ConstBytes entry) override {
    write_title(cqn, index, 1, entry);
  }
  void write_title(Cqn cqn, uint32_t index, uint32_t count, ConstBytes /*entry*/) override {
    cq_of(cqn).written = index + count;
  }
  void write_array(Cqn /*cqn*/, uint32_t /*index*/, ConstBytes /*entry*/) override {}
  bool backed_up(Cqn /*cqn*/) override { return dice_.flip(); }
  void notify(Cqn cqn) override { ++cq_of(cqn).events; }
  void overrun(Cqn cqn) override { cq_of(cqn).overran = true; }
  void ready() override { scheduler_.stop(); }

  Jobs jobs_;
  const Family& family_;
  Dice dice_;
  Scheduler scheduler_;
  CqeWriterSlot slot_;
  std::vector<Cq> cqs_;
};

}  // namespace

uint64_t stress_cqe_writer(const Placement& placement, const AdapterProfile& profile, Jobs jobs,
                           uint32_t cqs) {
  return CqeWriterStress(placement, profile, std::move(jobs)).run(cqs);
}

}  // namespace hcasim::rtl
