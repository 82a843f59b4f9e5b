#include "model/queues/doorbells.hpp"

#include "firmware_if/copy_bytes.hpp"
#include "model/device/device.hpp"

namespace hcasim {
namespace {

class ModelDoorbellBlock final : public DoorbellBlock {
 public:
  ModelDoorbellBlock(const Family& family, DoorbellOutputs& outputs)
      : family_(family), outputs_(outputs) {}

  bool accept(uint64_t bar_address, ConstBytes data) override {
    const Doorbell doorbell = family_.decode_doorbell(bar_address, data);
    if (doorbell.kind != Doorbell::Kind::none) outputs_.ring(doorbell);
    return true;
  }
  void drain() override {}

 private:
  const Family& family_;
  DoorbellOutputs& outputs_;
};

void check_send_doorbell(Device& device, const Doorbell& doorbell) {
  if (doorbell.kind != Doorbell::Kind::send && doorbell.kind != Doorbell::Kind::blueflame) return;
  QueuePair* qp = device.qps.find(Qpn{doorbell.number});
  if (qp != nullptr && qp->context.uar == doorbell.uar) qp->requester->check_doorbell(doorbell);
}

}  // namespace

std::unique_ptr<DoorbellBlock> make_doorbell_block(const Family& family, DoorbellOutputs& outputs) {
  return std::make_unique<ModelDoorbellBlock>(family, outputs);
}

Doorbells::Doorbells(Device& device)
    : device_(device),
      own_block_(make_doorbell_block(device.family, *this)),
      in_flight_(device.scheduler, Callback<Write&>::to<&Doorbells::arrive>(this)) {}

void Doorbells::store(Time start, uint64_t bar_address, ConstBytes data) {
  Write& write = in_flight_.add(device_.pcie.store(start, data.size()));
  write.address = bar_address;
  write.size = data.size();
  copy_bytes(data, write.bytes);
  if (device_.profile.queue_checks) [[unlikely]] {
    check_send_doorbell(device_, device_.family.decode_doorbell(bar_address, data));
  }
}

void Doorbells::drain() {
  // An interrupt handler may answer each EQ doorbell with another, for ever.
  in_flight_.drain_present();
  block_->drain();
}

void Doorbells::ring(const Doorbell& doorbell) {
  device_.reporter.emit(DoorbellEvent{doorbell});
  if (!dispatch(doorbell)) {
    device_.reporter.drop(Qpn{doorbell.number},
                          {Cause::doorbell_ignored, {raw(doorbell.uar), doorbell.number}});
  }
}

void Doorbells::ready() {
  while (!refused_.empty() && offer(refused_.front())) refused_.pop();
}

void Doorbells::arrive(Write& write) {
  if (!refused_.empty() || !offer(write)) refused_.push(write);
}

bool Doorbells::offer(const Write& write) {
  return block_->accept(write.address, ConstBytes(write.bytes).first(write.size));
}

/// A queue listens only to the UAR page that its context names, which keeps processes apart.
bool Doorbells::dispatch(const Doorbell& doorbell) {
  if (doorbell.kind == Doorbell::Kind::eq_update) {
    EventQueue* eq = device_.eqs.find(Eqn{doorbell.number});
    if (eq == nullptr || eq->context().uar != doorbell.uar) return false;
    eq->update(doorbell.index, doorbell.arm);
  } else if (doorbell.kind == Doorbell::Kind::cq_arm) {
    const CompletionQueue* cq = device_.completions.find(Cqn{doorbell.number});
    if (cq == nullptr || cq->context().uar != doorbell.uar) return false;
    device_.completions.arm(doorbell);
  } else {
    QueuePair* qp = device_.qps.find(Qpn{doorbell.number});
    if (qp == nullptr || qp->context.uar != doorbell.uar || device_.dead()) return false;
    return qp->ring(doorbell);
  }
  return true;
}

}  // namespace hcasim
