#include "model/memory/key_table.hpp"

#include "model/wire/packet.hpp"

namespace hcasim {
namespace {

/// Indirect keys on the way to a region.
constexpr int kMaxIndirection = 4;

/// The causes for one direction of access.
struct KeyCauses {
  Cause unknown, freed, wrong_domain, no_right, out_of_bounds;
};

using enum Cause;
constexpr KeyCauses kGather{gather_unknown_key, gather_freed_key, gather_wrong_domain,
                            gather_unknown_key, gather_out_of_bounds};
constexpr KeyCauses kScatter{scatter_unknown_key, scatter_freed_key, scatter_wrong_domain,
                             scatter_no_right, scatter_out_of_bounds};
constexpr KeyCauses kRemote{remote_unknown_key, remote_freed_key, remote_wrong_domain,
                            remote_no_right, remote_out_of_bounds};

const KeyCauses& causes_for(Access right) {
  if (right == Access::local_read) return kGather;
  return right == Access::local_write ? kScatter : kRemote;
}

/// Bytes by which a range ends past the key's, or (negative) starts before it; 0 if it is inside.
uint64_t overhang(const KeyContext& key, uint64_t address, uint64_t length) {
  const uint64_t offset = address - key.start;
  if (address < key.start) return offset;
  if (offset <= key.length && length <= key.length - offset) return 0;
  return std::max<uint64_t>(offset - key.length + length, 1);
}

/// Whether it is a region for fast registration, in the accessor's domain.
bool can_be_invalidated(const KeyContext& key, Accessor who) {
  return !key.window && key.changeable && key.type2 && key.pd == who.pd;
}

}  // namespace

const KeyContext* KeyTable::context_of(KeyIndex index) const {
  const Key* key = keys_.find(index);
  return key != nullptr ? &key->context : nullptr;
}

bool KeyTable::has_windows(KeyIndex index) const {
  const Key* key = keys_.find(index);
  return key != nullptr && key->bound_windows != 0;
}

std::optional<uint64_t> KeyTable::offset_of(uint32_t key, uint64_t address) const {
  const Key* found = keys_.find(index_of(key));
  if (found == nullptr || found->context.free || found->context.tag != tag_of(key) ||
      overhang(found->context, address, 0) != 0)
    return std::nullopt;
  return address - found->context.start;
}

void KeyTable::create(KeyIndex index, const KeyContext& context, PageMap pages) {
  keys_.add(index, Key{context, std::move(pages)});
  first_index_ = std::min(first_index_, raw(index));
  last_index_ = std::max(last_index_, raw(index));
  if (on_change) on_change(index);
}

bool KeyTable::destroy(KeyIndex index) {
  if (Key* key = keys_.find(index); key != nullptr && key->context.window) unbind(*key);
  if (!keys_.remove(index)) return false;
  if (on_change) on_change(index);
  return true;
}

[[gnu::always_inline]] inline Fault KeyTable::check(const KeyAccess& access, Access outer, Pdn pd,
                                                    Key*& key) const {
  const auto fault = [&](Cause KeyCauses::* cause, uint64_t a = 0, uint64_t b = 0) {
    return Reason{causes_for(outer).*cause, {access.sge, access.key, a, b}};
  };
  const KeyIndex index = index_of(access.key);
  key = keys_.find(index);
  if (key == nullptr) {
    const bool was_used = raw(index) >= first_index_ && raw(index) <= last_index_;
    return fault(was_used ? &KeyCauses::freed : &KeyCauses::unknown);
  }
  const KeyContext& context = key->context;
  if (context.free) return fault(&KeyCauses::freed);
  if (context.tag != tag_of(access.key)) return fault(&KeyCauses::unknown);
  if (context.pd != pd) return fault(&KeyCauses::wrong_domain, raw(context.pd), raw(pd));
  if (!allows(context.access, access.right)) return fault(&KeyCauses::no_right, raw(access.right));
  if (const uint64_t bytes = overhang(context, access.address, access.length)) {
    return fault(&KeyCauses::out_of_bounds, bytes, context.length);
  }
  return std::nullopt;
}

Fault KeyTable::resolve(const KeyAccess& access, Accessor who, MemoryRef& memory) {
  Key* key = nullptr;
  if (Fault fault = check(access, access.right, who.pd, key)) return fault;
  memory = {&key->pages, access.address - key->context.start};
  if (!key->context.window) [[likely]] {
    return std::nullopt;
  }
  if (!key->list) return resolve_window(*key, access, who, memory);

  // The list may describe a billion parts, so only those of one packet are looked up.
  mapped_ = {};
  memory = {&mapped_, -uint64_t{access.moved_from}};
  KeyAccess moved = access;
  moved.address += access.moved_from;
  moved.length = std::min<uint64_t>(access.length - access.moved_from, kMaxMtu);
  return map(moved, access.right, who.pd, 0);
}

Fault KeyTable::resolve_window(const Key& window, const KeyAccess& access, Accessor who,
                               MemoryRef& memory) {
  const KeyCauses& causes = causes_for(access.right);
  const auto fault = [&access](Cause cause, uint64_t a = 0, uint64_t b = 0) {
    return Reason{cause, {access.sge, access.key, a, b}};
  };
  if (&causes != &kRemote) return fault(causes.unknown);
  if (window.context.type2 && window.qpn != who.qpn) return fault(remote_wrong_qp, raw(window.qpn));
  Key* region = live_region(window.region_key);
  if (region == nullptr) return fault(causes.freed);
  const uint64_t address = window.region_address + memory.offset;
  if (const uint64_t bytes = overhang(region->context, address, access.length)) {
    return fault(causes.out_of_bounds, bytes, region->context.length);
  }
  if (access.right != Access::remote_read && !allows(region->context.access, Access::local_write)) {
    return fault(causes.no_right, raw(Access::local_write));
  }
  memory = {&region->pages, address - region->context.start};
  return std::nullopt;
}

// NOLINTNEXTLINE(misc-no-recursion): at most kMaxIndirection deep.
Fault KeyTable::map(const KeyAccess& access, Access outer, Pdn pd, int depth) {
  Key* key = nullptr;
  if (Fault fault = check(access, outer, pd, key)) return fault;
  const KeyCauses& causes = causes_for(outer);
  if (key->context.window && (!key->list || depth == kMaxIndirection))
    return Reason{causes.unknown, {access.sge, access.key}};

  const bool reads = outer == Access::local_read || outer == Access::remote_read;
  const uint64_t start = access.address - key->context.start;
  const uint64_t end = start + access.length;
  for (uint64_t offset = start, size = 0; offset != end; offset += size) {
    if (!key->list) {
      const PageMap::Extent extent = key->pages.from(offset);
      size = std::min(extent.length, end - offset);
      mapped_.append(extent.address, size);
      continue;
    }
    const std::optional<KeyList::Part> part = key->list->from(offset);
    if (!part) return Reason{causes.out_of_bounds, {access.sge, access.key, end - offset, offset}};
    size = std::min(part->length, end - offset);
    const Access right = reads ? Access::local_read : Access::local_write;
    if (Fault fault =
            map({part->key, part->address, size, right, access.sge}, outer, pd, depth + 1))
      return fault;
  }
  return std::nullopt;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than `map`.
void KeyTable::report_write(const Reporter& reporter, PayloadEvent write) const {
  const Key& key = *keys_.find(index_of(write.key));
  if (!key.context.window) return reporter.emit(write);
  uint64_t offset = write.address - key.context.start;
  for (ConstBytes rest = write.data; !rest.empty(); rest = rest.subspan(write.data.size())) {
    const KeyList::Part part =
        key.list ? *key.list->from(offset)
                 : KeyList::Part{key.region_key, key.region_address + offset, rest.size()};
    write.key = part.key;
    write.address = part.address;
    write.data = rest.first(std::min<uint64_t>(part.length, rest.size()));
    report_write(reporter, write);
    offset += write.data.size();
  }
}

Fault KeyTable::bind(const KeyUpdate& update, Accessor who) {
  Key* window = window_for(update, who);
  if (window == nullptr) return Reason{not_a_window, {update.key}};
  KeyContext& context = window->context;
  if (context.type2 && !context.free) return Reason{window_in_use, {update.key}};
  if (context.type2 && update.length == 0) return Reason{empty_window, {update.key}};
  if (update.list_entries > context.list_capacity) {
    return Reason{key_list_too_long, {update.key, update.list_entries, context.list_capacity}};
  }

  Key* region = nullptr;
  if (update.length != 0) {
    region = live_region(update.region_key);
    const bool peer_writes =
        allows(update.access, Access::remote_write) || allows(update.access, Access::remote_atomic);
    const Access needed = peer_writes ? Access::bind | Access::local_write : Access::bind;
    if (region == nullptr || region->context.pd != who.pd ||
        (update.checks_region &&
         (!allows(region->context.access, needed) ||
          overhang(region->context, update.region_address, update.length) != 0))) {
      return Reason{window_bad_region, {update.key, update.region_key, update.length}};
    }
  }

  unbind(*window);
  window->list.reset();
  context.tag = update.new_tag;
  if (region == nullptr) return std::nullopt;
  context.free = false;
  context.start = update.start;
  context.length = update.length;
  context.access = update.access;
  window->region_key = update.region_key;
  window->region_address = update.region_address;
  window->qpn = who.qpn;
  ++region->bound_windows;
  return std::nullopt;
}

Fault KeyTable::invalidate(const KeyUpdate& update, Accessor who) {
  if (Key* region = keys_.find(index_of(update.key));
      region != nullptr && can_be_invalidated(region->context, who)) {
    region->context.free = true;
    return std::nullopt;
  }
  Key* window = window_for(update, who);
  if (window == nullptr) return Reason{not_a_window, {update.key}};
  if (window->context.free) return Reason{window_already_free, {update.key}};
  if (!window->list && window->qpn != who.qpn)
    return Reason{window_of_other_qp, {update.key, raw(window->qpn)}};
  unbind(*window);
  return std::nullopt;
}

Fault KeyTable::invalidate_for_peer(uint32_t key, Accessor who) {
  if (Key* region = live_region(key);
      region != nullptr && can_be_invalidated(region->context, who)) {
    region->context.free = true;
    return std::nullopt;
  }
  const Key* window = keys_.find(index_of(key));
  if (window == nullptr || window->context.tag != tag_of(key) || !window->context.type2 ||
      is_fault(invalidate({.key = key, .type2 = true}, who))) {
    return Reason{remote_invalidate_refused, {key}};
  }
  return std::nullopt;
}

KeyTable::Key* KeyTable::live_region(uint32_t key) const {
  Key* region = keys_.find(index_of(key));
  const bool live = region != nullptr && !region->context.window && !region->context.free &&
                    region->context.tag == tag_of(key);
  return live ? region : nullptr;
}

KeyTable::Key* KeyTable::window_for(const KeyUpdate& update, Accessor who) const {
  Key* key = keys_.find(index_of(update.key));
  const bool fits = key != nullptr && key->context.window &&
                    (key->list || key->context.type2 == update.type2) && key->context.pd == who.pd;
  return fits ? key : nullptr;
}

void KeyTable::unbind(Key& window) {
  Key* region = window.context.free || window.list ? nullptr : live_region(window.region_key);
  if (region != nullptr && region->bound_windows != 0) --region->bound_windows;
  window.context.free = true;
}

}  // namespace hcasim
