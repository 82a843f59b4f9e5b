#pragma once

#include <functional>

#include "firmware_if/formats/wqe.hpp"
#include "model/memory/indirect_list.hpp"
#include "model/pcie/page_map.hpp"
#include "model/sim/object_table.hpp"
#include "model/sim/reporter.hpp"

namespace hcasim {

/// On whose behalf memory is touched.
struct Accessor {
  Pdn pd;
  Qpn qpn;
};

/// A use of a key that is to be checked.
struct KeyAccess {
  uint32_t key;
  uint64_t address;
  uint64_t length;
  /// One right. It also tells a gather from a scatter from a peer's access.
  Access right;
  /// For the reason, if the check fails.
  uint32_t sge = 0;
  /// Where in the range the bytes start that will now be moved, which are at most a packet's.
  uint32_t moved_from = 0;
};

/// Memory that passed the checks. Valid until the next check or firmware command.
struct MemoryRef {
  PageMap* pages = nullptr;
  uint64_t offset = 0;
};

/// Memory regions, windows and indirect keys, and every check of a key.
class KeyTable {
 public:
  bool exists(KeyIndex index) const { return keys_.find(index) != nullptr; }
  /// Null if there is none.
  const KeyContext* context_of(KeyIndex index) const;
  bool has_windows(KeyIndex index) const;
  /// How far into the key's range an address is. Nothing unless it is inside, or at the end.
  std::optional<uint64_t> offset_of(uint32_t key, uint64_t address) const;
  void create(KeyIndex index, const KeyContext& context, PageMap pages);
  bool destroy(KeyIndex index);
  void clear() { keys_.clear(); }

  Fault resolve(const KeyAccess& access, Accessor who, MemoryRef& memory);
  /// Reports a write that has passed `resolve`, once for each region that it went to.
  [[gnu::cold]] void report_write(const Reporter& reporter, PayloadEvent write) const;

  Fault bind(const KeyUpdate& update, Accessor who);
  /// Who changes a key.
  struct Changer {
    Pdn pd;
    /// It may change regions, whose translations are bus addresses.
    bool privileged = false;
    bool any_domain = false;
  };
  /// Makes a window an indirect key, or changes one or a region.
  Fault configure(const KeyChange& change, Changer who);
  Fault invalidate(const KeyUpdate& update, Accessor who);
  Fault invalidate_for_peer(uint32_t key, Accessor who);

  /// If set, it is called once a key has been made, destroyed or configured.
  std::function<void(KeyIndex)> on_change;

 private:
  struct Key {
    KeyContext context;
    PageMap pages;
    uint32_t bound_windows = 0;
    // Of a bound window.
    uint32_t region_key = 0;
    uint64_t region_address = 0;
    Qpn qpn{};
    /// Set in an indirect key.
    std::optional<IndirectList> list;
    /// The pages that WQEs have given a region.
    std::vector<BusAddress> translations;
  };

  /// What holds for every kind of key. A fault has the causes of an access with right `outer`.
  Fault check(const KeyAccess& access, Access outer, Pdn pd, Key*& key) const;
  Fault resolve_window(const Key& window, const KeyAccess& access, Accessor who, MemoryRef& memory);
  /// Appends the bus addresses of a part of a key to `mapped_`.
  Fault map(const KeyAccess& access, Access outer, Pdn pd, int depth);
  static void load_pages(Key& region, const KeyChange& change);
  Key* live_region(uint32_t key) const;
  Key* window_for(const KeyUpdate& update, Accessor who) const;
  void unbind(Key& window);

  ObjectTable<KeyIndex, Key> keys_;
  /// Indices up to here were handed out at some time, which tells a freed key from a made-up one.
  uint32_t first_index_ = ~0U;
  uint32_t last_index_ = 0;
  /// The packet's worth of an indirect key that was resolved last.
  PageMap mapped_;
};

}  // namespace hcasim
