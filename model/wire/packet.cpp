#include "model/wire/packet.hpp"

#include <algorithm>
#include <vector>

namespace hcasim {
namespace {

/// Recycles packets of one capacity. The one freed last is used next, while it is in the cache.
template <size_t kCapacity>
class Pool {
 public:
  static Packet* take(size_t payload_size) {
    Stored* packet = free_;
    if (packet == nullptr) {
      packet = grow();
    } else {
      free_ = packet->next;
    }
    packet->payload = {packet->storage.data(), payload_size};
    return packet;
  }

  static void give_back(Packet* packet) {
    auto* stored = static_cast<Stored*>(packet);
    stored->next = free_;
    free_ = stored;
  }

 private:
  struct Stored : Packet {
    Stored* next = nullptr;
    alignas(64) std::array<uint8_t, kCapacity> storage;
  };

  [[gnu::noinline]] static Stored* grow() {
    // Never destroyed: modules that hold packets may outlive any static.
    static auto* const all = new std::vector<std::unique_ptr<Stored>>;
    return all->emplace_back(std::make_unique<Stored>()).get();
  }

  static inline Stored* free_ = nullptr;
};

constexpr size_t kSmall = 256;

}  // namespace

void RecyclePacket::operator()(Packet* packet) const {
  if (packet->payload.size() <= kSmall) return Pool<kSmall>::give_back(packet);
  Pool<kMaxMtu>::give_back(packet);
}

PacketPtr make_packet(const Route& route, size_t payload_size) {
  Packet* packet =
      payload_size <= kSmall ? Pool<kSmall>::take(payload_size) : Pool<kMaxMtu>::take(payload_size);
  packet->route = route;
  static constexpr Transport kBlank;
  packet->transport = kBlank;
  packet->corrupt = packet->looped_back = false;
  return PacketPtr(packet);
}

PacketPtr clone(const Packet& packet) {
  PacketPtr copy = make_packet(packet.route, packet.payload.size());
  copy->transport = packet.transport;
  copy->corrupt = packet.corrupt;
  std::ranges::copy(packet.payload, copy->payload.begin());
  return copy;
}

}  // namespace hcasim
