#pragma once

#include <span>
#include <string_view>

#include "firmware_if/counters.hpp"
#include "firmware_if/field_io.hpp"
#include "firmware_if/formats/cqe.hpp"
#include "firmware_if/formats/doorbell.hpp"
#include "firmware_if/formats/eqe.hpp"
#include "firmware_if/formats/wqe.hpp"
#include "firmware_if/pci.hpp"

namespace hcasim {

/// Where a QP's two rings lie in its buffer.
struct RingOffsets {
  uint64_t send = 0;
  uint64_t receive = 0;
};

/// Lays out completions that differ only in what a mini CQE holds. A session takes as many ring
/// entries as it has completions, but writes only a title, in the first, and arrays of mini CQEs.
struct CqeCompressor {
  /// The most completions in a session, and in one of its arrays.
  uint32_t session_size;
  uint32_t array_size;
  /// How far from the title an array lies.
  uint32_t (*array_offset)(uint32_t array);
  // Each fills a zeroed ring entry.
  void (*encode_title)(std::span<const Completion> session, CqeSlot slot, Bytes entry);
  void (*encode_array)(std::span<const Completion> part, CqeCompression format, Bytes entry);
};

/// The driver's side of the data path, as far as QP1 needs it.
struct DriverCodecs {
  /// A signalled send with one data segment, into zeroed bytes. Returns its size.
  size_t (*encode_qp1_send)(const SendWqe& wqe, const SendSlot& slot, Bytes bytes);
  /// Of the kind `send` or `cq_arm`.
  UarWrite (*encode_doorbell)(const Doorbell& doorbell);
  /// Of a send or a received datagram, without the entry's padding.
  Completion (*decode_cqe)(ConstBytes cqe, LinkType link);
  Field cqe_owner;
};

/// Everything in which the data paths of two adapter families differ.
struct Family {
  std::string_view name;

  PciLayout pci;
  Doorbell (*decode_doorbell)(uint64_t bar_address, ConstBytes data);

  RingOffsets (*ring_offsets)(const QpContext& qp);
  /// Set where each send WQE says itself whether it is posted, by a bit that equals the parity of
  /// the ring's lap. Such a WQE fills one slot, unless it sends a frame. Otherwise the doorbell
  /// record counts the slots.
  std::optional<Field> send_owner;
  /// Set where each send WQE states its own index.
  std::optional<Field> send_index = std::nullopt;
  /// Of the WQEs that change a key.
  std::span<const uint8_t> key_opcodes;
  /// `wqe` has the size that it states, and at least a control segment.
  Fault (*decode_send)(ConstBytes wqe, WqeRules rules, SendWqe& out);

  /// Reads translations for this key. False if they contradict themselves.
  bool (*decode_translations)(ConstBytes entries, const KeyContext& key,
                              KeyChange& change) = nullptr;
  const CqeLayout& cqe;
  /// Fills a zeroed ring entry.
  void (*encode_cqe)(const Completion& completion, CqeSlot slot, Bytes entry);
  /// Set where the adapter must mark a new CQ ring as empty: the owner bit of a CQE.
  std::optional<Field> cq_owner_to_prepare;
  /// What a CQE of QP0 or QP1 says of the default partition: its P_Key, or the index of that.
  uint16_t default_partition = kDefaultPkey;
  /// Null in a family that does not compress.
  const CqeCompressor* compressor = nullptr;

  DriverCodecs driver;

  size_t eqe_size;
  Layout<Eqe> eqe;

  std::span<const VendorCode> vendor_codes;
  /// Besides `kPortCounters`.
  std::span<const CounterName> counters;

  bool is_doorbell(uint64_t bar_address) const {
    return bar_address - pci.doorbells.offset < pci.doorbells.size;
  }
};

namespace mlx4 {
const Family& family();
}
namespace mlx5 {
const Family& family();
}

inline std::array<const Family*, 2> families() { return {&mlx4::family(), &mlx5::family()}; }

}  // namespace hcasim
