#include "model/fabric/switch.hpp"

#include "model/sim/fifo.hpp"

namespace hcasim {
namespace {

/// For each input port. Assumed.
constexpr uint32_t kBufferBytes = 64 * 1024;

}  // namespace

/// A packet waits at its output, and counts against the buffer of the port that it came in by.
class Switch::Port final : public LinkEnd {
 public:
  Port(Switch& owner, KernelClock& clock, size_t index)
      : socket("port" + std::to_string(index), clock, *this),
        owner_(owner),
        timer_(owner.scheduler_, Callback<>::to<&Port::transmit>(this)) {}

  bool offer(PacketPtr& packet, Arrival arrival) override {
    refused_input_ = buffered_bytes_ >= kBufferBytes;
    if (!refused_input_) owner_.forward(*this, std::move(packet), arrival);
    return !refused_input_;
  }

  void resume() override { plan(); }

  void enqueue(Port& input, PacketPtr packet, Time ready) {
    const uint32_t bytes = packet->wire_bytes();
    input.buffered_bytes_ += bytes;
    waiting_.push({std::move(packet), ready, bytes, &input});
    if (waiting_.size() == 1) plan();
  }

  LinkSocket socket;

 private:
  struct Waiting {
    PacketPtr packet;
    Time ready = 0;
    uint32_t bytes = 0;
    Port* input = nullptr;
  };

  void plan() {
    if (!waiting_.empty()) timer_.set(std::max(wire_free_, waiting_.front().ready));
  }

  void transmit() {
    Waiting& next = waiting_.front();
    const Time now = owner_.scheduler_.now();
    const Time end = now + owner_.rate_.time_for(next.bytes);
    if (!socket.offer(next.packet, {now + owner_.cable_latency_, end + owner_.cable_latency_}))
      return;
    wire_free_ = end;
    const Waiting sent = waiting_.take();
    plan();
    sent.input->release(sent.bytes);
  }

  void release(uint32_t bytes) {
    buffered_bytes_ -= bytes;
    if (buffered_bytes_ < kBufferBytes && std::exchange(refused_input_, false)) socket.resume();
  }

  Switch& owner_;
  Fifo<Waiting> waiting_;
  Time wire_free_ = 0;
  Timer timer_;
  uint32_t buffered_bytes_ = 0;
  bool refused_input_ = false;
};

Switch::Switch(const sc_core::sc_module_name& name, KernelClock& clock, const EventStream& events,
               const LinkProfile& profile, LinkType link, size_t port_count)
    : sc_module(name),
      scheduler_(clock.scheduler()),
      reporter_(scheduler_, events, kFabricNode),
      rate_(profile.gbps(link)),
      latency_(from_ns(profile.switch_latency_ns)),
      cable_latency_(from_ns(profile.cable_latency_ns)) {
  for (size_t index = 0; index < port_count; ++index)
    ports_.push_back(std::make_unique<Port>(*this, clock, index));
}

Switch::~Switch() = default;

LinkSocket& Switch::port(size_t index) { return ports_.at(index)->socket; }

void Switch::forward(Port& input, PacketPtr packet, Arrival arrival) {
  const Time ready = arrival.head + latency_;
  // A raw QP may use any address, and a frame for an unknown one goes everywhere.
  if (packet->route.multicast() ||
      (packet->is_frame() && !routes_.contains(packet->route.destination))) {
    for (const std::unique_ptr<Port>& output : ports_) {
      if (output.get() != &input) output->enqueue(input, clone(*packet), ready);
    }
    return;
  }
  const auto route = routes_.find(packet->route.destination);
  if (route == routes_.end()) {
    return reporter_.drop(packet->transport.destination,
                          {Cause::no_route, {packet->route.destination}});
  }
  ports_[route->second]->enqueue(input, std::move(packet), ready);
}

}  // namespace hcasim
