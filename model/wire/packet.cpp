#include "model/wire/packet.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <memory_resource>

#include "firmware_if/copy_bytes.hpp"

namespace hcasim {
namespace {

/// The packets in flight in a large fabric lie on more small pages than a TLB holds.
class HugePages final : public std::pmr::memory_resource {
  static constexpr size_t kSize = 2 << 20;

  void* do_allocate(size_t bytes, size_t alignment) override {
    void* memory = operator new(bytes, std::align_val_t{bytes < kSize ? alignment : kSize});
    if (bytes >= kSize) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }
  // The pools keep what they have.
  void do_deallocate(void* /*memory*/, size_t /*bytes*/, size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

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
    packet->payload = {packet->payload.data(), payload_size};
    return packet;
  }

  static void give_back(Packet* packet) {
    auto* stored = static_cast<Stored*>(packet);
    stored->next = free_;
    free_ = stored;
  }

 private:
  struct alignas(64) Stored : Packet {
    Stored* next = nullptr;
  };

  /// Headers lie together, apart from the payloads, which a switch never looks at.
  [[gnu::noinline]] static Stored* grow() {
    // Never destroyed: modules that hold packets may outlive any static.
    static auto* const headers = new std::pmr::monotonic_buffer_resource(new HugePages);
    static auto* const payloads = new std::pmr::monotonic_buffer_resource(new HugePages);
    auto* packet = new (headers->allocate(sizeof(Stored), alignof(Stored))) Stored;
    packet->payload = {static_cast<uint8_t*>(payloads->allocate(kCapacity, kCapacity)), kCapacity};
    return packet;
  }

  static inline Stored* free_ = nullptr;
};

constexpr size_t kSmall = 256;
/// RoCE's usual MTU. In buffers of 4 KiB, such payloads would share a quarter of a cache's sets.
constexpr size_t kMedium = 1024;
constexpr size_t kJumbo = std::bit_ceil(kMaxFrame);

}  // namespace

void RecyclePacket::operator()(Packet* packet) const {
  if (packet->payload.size() <= kSmall) return Pool<kSmall>::give_back(packet);
  if (packet->payload.size() <= kMedium) return Pool<kMedium>::give_back(packet);
  if (packet->payload.size() <= kMaxMtu) return Pool<kMaxMtu>::give_back(packet);
  Pool<kJumbo>::give_back(packet);
}

PacketPtr make_packet(const Route& route, size_t payload_size) {
  Packet* packet = payload_size <= kSmall    ? Pool<kSmall>::take(payload_size)
                   : payload_size <= kMedium ? Pool<kMedium>::take(payload_size)
                   : payload_size <= kMaxMtu ? Pool<kMaxMtu>::take(payload_size)
                                             : Pool<kJumbo>::take(payload_size);
  packet->route = route;
  static constexpr Transport kBlank;
  packet->transport = kBlank;
  packet->corrupt = packet->looped_back = packet->only_for_sniffers = packet->from_block = false;
  packet->sender = {};
  return PacketPtr(packet);
}

PacketPtr clone(const Packet& packet) {
  PacketPtr copy = make_packet(packet.route, packet.payload.size());
  copy->transport = packet.transport;
  copy->corrupt = packet.corrupt;
  copy->only_for_sniffers = packet.only_for_sniffers;
  copy->sender = packet.sender;
  copy_bytes(packet.payload, copy->payload);
  return copy;
}

}  // namespace hcasim
