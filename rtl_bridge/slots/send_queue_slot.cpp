#include "rtl_bridge/slots/send_queue_slot.hpp"

#include <fmt/core.h>

namespace hcasim::rtl {
namespace {

/// A place's window has its ring in the lower half and its doorbell record in the upper.
constexpr uint32_t kLogWindow = 40;
constexpr uint64_t kHalfWindow = uint64_t{1} << (kLogWindow - 1);
/// Scatters the places over the windows. Its inverse finds them again.
constexpr uint64_t kScatter = 0x9e3779;
constexpr uint64_t kGather = 0xb382c9;
static_assert(kScatter * kGather % (uint64_t{1} << (64 - kLogWindow)) == 1);
/// A read may go past a small ring or the record by what the widest beat holds.
constexpr uint64_t kWidestBeat = 128;

}  // namespace

struct SendQueueSlot::Open {
  struct Delivered {
    DecodedWqe wqe;
    bool blueflame = false;
  };

  /// Gone once the queue is closed.
  std::optional<Queue> owner;
  const QpContext context;
  const Qpn qpn;
  const WqeInterpreter interpreter;
  const uint32_t place;
  const uint64_t ring;
  const uint64_t record;

  std::optional<Job> under_way;
  uint32_t doorbells = 0;
  bool asked = false;
  /// A doorbell has come since the block last found no next WQE.
  bool announced = false;
  Fifo<Delivered> delivered;
  uint16_t head = 0;
};

class SendQueueSlot::Handle final : public WqeSource {
 public:
  Handle(SendQueueSlot& slot, std::shared_ptr<Open> queue)
      : slot_(slot), queue_(std::move(queue)) {}
  Handle(const Handle&) = delete;
  ~Handle() override {
    queue_->owner.reset();
    slot_.vacant_places_.push_back(queue_->place);
  }

  void ring(const Doorbell& doorbell) override {
    Job job{Job::Kind::doorbell, queue_, static_cast<uint16_t>(doorbell.index)};
    if (doorbell.kind == Doorbell::Kind::blueflame && slot_.ports_.has(Feature::blueflame))
      job.copy.assign(doorbell.wqe.begin(), doorbell.wqe.end());
    ++queue_->doorbells;
    slot_.queue(std::move(job));
  }
  bool rung() const override {
    return queue_->doorbells != 0 || queue_->announced || !queue_->delivered.empty();
  }
  uint16_t head() const override { return queue_->head; }

  bool fetch(WqeBuffer& buffer, SendQueue::Fetched& fetched, SendWqe& wqe) override {
    Open& queue = *queue_;
    if (queue.delivered.empty()) {
      if (queue.announced && !std::exchange(queue.asked, true))
        slot_.queue({Job::Kind::next, queue_});
      return false;
    }
    const auto [decoded, blueflame] = queue.delivered.take();
    std::ranges::copy(decoded.bytes, buffer.resize(decoded.bytes.size()).begin());
    fetched = {decoded.index, blueflame, queue.interpreter.adopt(decoded, wqe)};
    queue.head = decoded.index + divide_up(decoded.bytes.size(), 1U << queue.context.log_sq_stride);
    return true;
  }

 private:
  SendQueueSlot& slot_;
  std::shared_ptr<Open> queue_;
};

SendQueueSlot::SendQueueSlot(const Placement& placement, Scheduler& scheduler,
                             const AdapterProfile& profile)
    : Harness(placement, scheduler, profile.core_clock_mhz),
      ports_(placement.design, placement.stimulus, *this),
      family_(*profile.family),
      windows_(uint64_t{1} << (std::clamp(ports_.width_of("mem_araddr_o"), kLogWindow, 64U) -
                               kLogWindow)) {
  if (lockstep()) scoreboard_.emplace(profile, static_cast<AxiTarget&>(*this));
  ports_.strap(family_);
  run_during_set_up();
  power_on(ports_);
}

std::unique_ptr<WqeSource> SendQueueSlot::open(Queue queue) {
  if (vacant_places_.empty()) vacant_places_.push_back(places_taken_++);
  const uint32_t place = vacant_places_.back();
  vacant_places_.pop_back();
  // Scattered, so that each bit of an address matters.
  const uint64_t scatter = ++opened_ * 0x9e3779b97f4a7c15;
  const uint64_t window = (place * kScatter % windows_) << kLogWindow;
  // Every other ring has one page below a power of two, so that a carry runs far.
  const uint64_t ring =
      (scatter >> 63 == 0 ? scatter : ~uint64_t{0}) * kPageSize % (kHalfWindow / 2);
  const auto open =
      std::make_shared<Open>(Open{queue,
                                  queue.context,
                                  queue.rules.qpn,
                                  {family_, queue.context, queue.rules},
                                  place,
                                  window + ring,
                                  window + kHalfWindow + scatter * kWidestBeat % kHalfWindow});
  this->queue({Job::Kind::open, open});
  return std::make_unique<Handle>(*this, open);
}

void SendQueueSlot::try_place(uint32_t place) {
  ports_.open(place, "");
  wake();
}

void SendQueueSlot::queue(Job job) {
  if (halted()) return;
  waiting_.push(std::move(job));
  wake();
}

bool SendQueueSlot::drive() {
  if (!waiting_.empty() && may_start(waiting_.front())) start(waiting_.take());
  return ports_.drive(edge()) || !waiting_.empty();
}

bool SendQueueSlot::may_start(const Job& job) const {
  if (ports_.cfg.busy() || job.queue->under_way) return false;
  // The rest of a burst may come after the answer, and is of the ring that the place has now.
  if (job.kind == Job::Kind::open)
    return jobs_under_way_ == 0 && !ports_.ringing() && !ports_.mem.busy();
  if (job.kind == Job::Kind::doorbell) return !ports_.ringing();
  return !ports_.asking() && (!ports_.ringing() || ports_.rung() != job.queue->place);
}

void SendQueueSlot::start(Job job) {
  Open& queue = *job.queue;
  if (!queue.owner) return;
  if (job.kind == Job::Kind::open) return configure(job.queue);
  if (job.kind == Job::Kind::next) {
    ports_.ask(queue.place);
  } else {
    note_work();
    if (scoreboard_) scoreboard_->note_doorbell(queue.place);
    copy_ = job.copy;
    ports_.ring(queue.place, job.index, copy_);
  }
  job.queue.reset();
  queue.under_way = std::move(job);
  ++jobs_under_way_;
}

void SendQueueSlot::configure(const std::shared_ptr<Open>& queue) {
  ports_.require_family();
  places_.resize(places_taken_);
  places_[queue->place] = queue;
  ports_.open(queue->place, queue->ring, queue->record, queue->context,
              queue->interpreter.is_special(), fmt::format("{} send queues", queue->place + 1));
  if (scoreboard_) scoreboard_->open(queue->place, queue->ring, queue->record, queue->context);
}

SendQueueSlot::Open* SendQueueSlot::open_at(uint64_t place) const {
  return place < places_.size() ? places_[place].get() : nullptr;
}

bool SendQueueSlot::read(uint64_t address, uint64_t /*user*/, Bytes bytes) {
  const Open* queue = open_at((address >> kLogWindow) * kGather % windows_);
  const bool in_record = queue != nullptr && address - queue->record < kWidestBeat;
  if (queue == nullptr ||
      (!in_record && address - queue->ring >= std::max(queue->context.sq_bytes(), kWidestBeat))) {
    throw Misbehaviour(fmt::format(
        "mem: a burst reads {:#x}, which is in no queue's ring or doorbell record", address));
  }
  if (!queue->owner) return false;
  bool ok = true;
  if (in_record) {
    std::array<uint8_t, 2 * kWidestBeat> words{};
    ok = queue->owner->read_record(Bytes(words).first(record::kSize));
    std::copy_n(&words.at(address - queue->record), bytes.size(), bytes.begin());
  } else if (const uint64_t position = address - queue->ring;
             position < queue->context.sq_bytes()) {
    ok = queue->owner->read_ring(
        position, bytes.first(std::min(bytes.size(), queue->context.sq_bytes() - position)));
  }
  // The data of a failed read means nothing.
  if (!ok) std::ranges::fill(bytes, static_cast<uint8_t>(cycles()));
  if (scoreboard_ && !checking_) scoreboard_->note_read(queue->place, address, bytes, ok);
  return ok;
}

void SendQueueSlot::sample() {
  ports_.cfg.sample();
  ports_.mem.sample(edge());
  if (!ports_.wqe.transferred() || !ports_.collect(answer_)) return;
  Open* queue = open_at(ports_.wqe_queue.get());
  if (queue == nullptr || !queue->under_way) {
    throw Misbehaviour(fmt::format("wqe_tdest_o is {}, and that queue has no job under way",
                                   ports_.wqe_queue.get()));
  }
  finish_job(*queue);
}

void SendQueueSlot::finish_job(Open& queue) {
  const Job job = *std::exchange(queue.under_way, std::nullopt);
  DecodedWqe answer = std::exchange(answer_, {});
  --jobs_under_way_;
  if (!queue.owner) return;
  const bool was_doorbell = job.kind == Job::Kind::doorbell;
  if (scoreboard_) {
    const Doorbell doorbell{
        .kind = job.copy.empty() ? Doorbell::Kind::send : Doorbell::Kind::blueflame,
        .index = job.index,
        .wqe = job.copy};
    checking_ = true;
    scoreboard_->check(queue.place, was_doorbell ? &doorbell : nullptr, queue.interpreter,
                       queue.qpn, answer);
    checking_ = false;
  }
  was_doorbell ? --queue.doorbells : queue.asked = false;
  if (answer.bytes.empty()) {
    queue.announced = was_doorbell;
    if (!was_doorbell) return;
  } else {
    queue.interpreter.check_usable(answer);
    queue.delivered.push({std::move(answer), was_doorbell});
  }
  queue.owner->on_wqe();
}

void SendQueueSlot::check_done() {
  if (jobs_under_way_ != 0)
    throw Misbehaviour("a job is lost: the block is idle and has not answered it");
}

}  // namespace hcasim::rtl
