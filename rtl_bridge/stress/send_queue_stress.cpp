#include <unordered_map>

#include "rtl_bridge/slots/send_queue_slot.hpp"
#include "rtl_bridge/stress/random_wqe.hpp"
#include "rtl_bridge/stress/stress.hpp"
#include "rtl_bridge/stress/table.hpp"

namespace hcasim::rtl {
namespace {

constexpr uint32_t kLine = kWriteCombiningSize;
constexpr uint32_t kLogMostSlots = 15;

/// A send queue as software keeps it, with its memory.
struct PostedQueue {
  struct Line {
    std::array<uint8_t, kLine> bytes{};
    bool readable = true;
  };

  bool read_ring(uint64_t position, Bytes bytes) {
    bool ok = true;
    while (!bytes.empty()) {
      const auto [entry, is_new] = lines.try_emplace(position / kLine);
      Line& line = entry->second;
      // As mlx4's driver marks a new ring.
      if (is_new) line.bytes.fill(0xff);
      const size_t size = std::min(bytes.size(), kLine - position % kLine);
      std::copy_n(&line.bytes.at(position % kLine), size, bytes.begin());
      ok &= line.readable;
      position += size;
      bytes = bytes.subspan(size);
    }
    return ok;
  }

  QpContext context;
  WqeRules rules{};
  std::unordered_map<uint64_t, Line> lines;
  std::array<uint8_t, record::kSize> record{};
  bool record_readable = true;
  uint16_t producer = 0;
  std::unique_ptr<WqeSource> source;
};

/// Plays the software in front of the block, and the transport behind it.
class SendQueueStress {
 public:
  SendQueueStress(const Placement& placement, const AdapterProfile& profile, Jobs jobs)
      : jobs_(std::move(jobs)),
        family_(*profile.family),
        dice_(placement.stimulus.seed),
        slot_(placement, scheduler_, profile) {}

  uint64_t run(uint32_t most_queues) {
    const uint32_t room =
        largest_table(most_queues, [this](uint32_t place) { return holds(place); });
    queues_.resize(room);
    for (PostedQueue& queue : queues_) open(queue);
    BusyFew busy(room);
    while (jobs_.remain() && !slot_.halted()) {
      PostedQueue& queue = queues_[room - 1 - busy.pick(dice_)];
      if (dice_.one_in(300) && &queue != &queues_.back()) open(queue);
      if (dice_.one_in(300) && room < most_queues) {
        settle();
        holds(room + busy.pick(dice_));
      }
      if (queue.source->rung() && dice_.flip()) {
        take_all(queue);
      } else {
        post(queue);
      }
      if (dice_.one_in(3)) scheduler_.run();
    }
    for (PostedQueue& queue : queues_) take_all(queue);
    settle();
    slot_.finish();
    return slot_.cycles();
  }

 private:
  void settle() {
    while (scheduler_.run() != Scheduler::Outcome::idle) continue;
  }

  bool holds(uint32_t place) {
    slot_.try_place(place);
    settle();
    return !slot_.halted() && !slot_.ports().cfg.refused();
  }

  /// The last queue is the busiest and is never closed, so that its index wraps. Its ring is not
  /// tiny, and in a run that is long enough to go round it, the largest.
  uint32_t random_log_size(const PostedQueue& queue) {
    const bool lasts = &queue == &queues_.back();
    if (lasts && jobs_.total() > 2U << kLogMostSlots) return kLogMostSlots;
    return dice_.between(lasts ? 4 : 0, dice_.one_in(4) ? kLogMostSlots : 6);
  }

  void open(PostedQueue& queue) {
    queue = {};
    QpContext& context = queue.context;
    const bool is_mlx4 = family_.send_owner.has_value();
    context.service =
        static_cast<Service>(dice_.between(0, raw(is_mlx4 ? Service::raw : Service::dc)));
    context.log_sq_stride = is_mlx4 || dice_.one_in(8) ? dice_.between(6, 10) : 6;
    context.log_sq_size = random_log_size(queue);
    context.signed_wqes = !is_mlx4 && dice_.one_in(3);
    if (context.service == Service::ud && dice_.one_in(4)) context.role = QpRole::general_services;
    queue.rules = {context.service,     dice_.flip() ? LinkType::ethernet : LinkType::infiniband,
                   context.signed_wqes, dice_.flip(),
                   context.role,        static_cast<Qpn>(&queue - queues_.data())};
    queue.source =
        slot_.open({context, queue.rules, std::bind_front(&PostedQueue::read_ring, &queue),
                    [&queue](Bytes bytes) {
                      std::ranges::copy(queue.record, bytes.begin());
                      return queue.record_readable;
                    },
                    [this] { scheduler_.stop(); }});
  }

  /// Returns the first WQE.
  std::vector<uint8_t> write_some(PostedQueue& queue) {
    const QpContext& context = queue.context;
    const uint32_t slots = 1U << context.log_sq_size;
    std::vector<uint8_t> first;
    for (uint32_t count = dice_.flip() ? 1 : dice_.between(1, 12); count != 0; --count) {
      std::vector<uint8_t> wqe =
          random_wqe(dice_, family_, queue.rules, room_for_wqe(family_, context));
      if (family_.send_owner)
        family_.send_owner->set(wqe, queue.producer >> context.log_sq_size & 1);
      const uint32_t needed = divide_up(wqe.size(), 1U << context.log_sq_stride);
      if (static_cast<uint16_t>(queue.producer - queue.source->head()) + needed > slots) break;
      for (size_t at = 0; at < wqe.size(); at += kLine) {
        const uint64_t position =
            ((uint64_t{queue.producer} << context.log_sq_stride) + at) % context.sq_bytes();
        PostedQueue::Line& line = queue.lines[position / kLine];
        std::copy_n(&wqe[at], kLine, line.bytes.begin());
        line.readable = !dice_.one_in(200);
      }
      queue.producer += needed;
      if (first.empty()) first = std::move(wqe);
    }
    return first;
  }

  void post(PostedQueue& queue) {
    // After a WQE of the wrong size the head can rest on a slot that will never look posted.
    if (!queue.source->rung() && dice_.one_in(8)) queue.producer = queue.source->head();
    Doorbell doorbell{.kind = Doorbell::Kind::send, .index = queue.producer};
    std::vector<uint8_t> copy = dice_.one_in(20) ? std::vector<uint8_t>() : write_some(queue);
    dice_.fill(queue.record);
    // Now and then a count that the ring cannot hold.
    const uint32_t excess = queue.source->head() + (1U << queue.context.log_sq_size) + 1;
    record::kSends.set(queue.record,
                       static_cast<uint16_t>(dice_.one_in(40) ? excess : queue.producer));
    queue.record_readable = !dice_.one_in(40);
    if (!copy.empty() && dice_.flip()) {
      doorbell.kind = Doorbell::Kind::blueflame;
      if (dice_.one_in(8)) doorbell.index = (doorbell.index ^ 1U << dice_.below(16)) & 0xffff;
      copy.resize(dice_.one_in(4) || copy.size() > size_t{4} * kLine
                      ? size_t{kLine} * dice_.between(1, 4)
                      : copy.size());
      doorbell.wqe = copy;
    }
    queue.source->ring(doorbell);
    // Others are then asked while this doorbell is on offer.
    take_one(queues_[last_posted_]);
    last_posted_ = &queue - queues_.data();
  }

  bool take_one(PostedQueue& queue) {
    SendQueue::Fetched fetched;
    const bool taken = queue.source->fetch(buffer_, fetched, wqe_);
    if (taken) jobs_.count_one();
    // After a faulty WQE the block may be ahead of software.
    const uint16_t head = queue.source->head();
    if (static_cast<uint16_t>(queue.producer - head) > 1U << queue.context.log_sq_size)
      queue.producer = head;
    return taken;
  }

  /// Bytes that were never posted can look posted for ever.
  void take_all(PostedQueue& queue) {
    for (uint32_t most = 100; most != 0 && queue.source->rung() && !slot_.halted(); --most) {
      if (!take_one(queue)) scheduler_.run();
    }
  }

  Jobs jobs_;
  const Family& family_;
  Dice dice_;
  Scheduler scheduler_;
  SendQueueSlot slot_;
  std::vector<PostedQueue> queues_;
  size_t last_posted_ = 0;
  WqeBuffer buffer_;
  SendWqe wqe_;
};

}  // namespace

uint64_t stress_send_queue(const Placement& placement, const AdapterProfile& profile, Jobs jobs,
                           uint32_t queues) {
  return SendQueueStress(placement, profile, std::move(jobs)).run(queues);
}

}  // namespace hcasim::rtl
