#include "model/device/key_table.hpp"

namespace hcasim {
namespace {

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

}  // namespace

bool KeyTable::has_windows(KeyIndex index) const {
  const Key* key = keys_.find(index);
  return key != nullptr && key->bound_windows != 0;
}

void KeyTable::create(KeyIndex index, const KeyContext& context, PageMap pages) {
  keys_.add(index, Key{context, std::move(pages)});
  first_index_ = std::min(first_index_, raw(index));
  last_index_ = std::max(last_index_, raw(index));
}

bool KeyTable::destroy(KeyIndex index) {
  if (Key* key = keys_.find(index); key != nullptr && key->context.window) unbind(*key);
  return keys_.remove(index);
}

Fault KeyTable::resolve(const KeyAccess& access, Accessor who, MemoryRef& memory) {
  const auto fault = [&access](Cause KeyCauses::* cause, uint64_t a = 0, uint64_t b = 0) {
    return Reason{causes_for(access.right).*cause, {access.sge, access.key, a, b}};
  };
  const KeyIndex index = index_of(access.key);
  Key* key = keys_.find(index);
  if (key == nullptr) {
    const bool was_used = raw(index) >= first_index_ && raw(index) <= last_index_;
    return fault(was_used ? &KeyCauses::freed : &KeyCauses::unknown);
  }
  const KeyContext& context = key->context;
  if (context.free) return fault(&KeyCauses::freed);
  if (context.tag != tag_of(access.key)) return fault(&KeyCauses::unknown);
  if (context.pd != who.pd) return fault(&KeyCauses::wrong_domain, raw(context.pd), raw(who.pd));
  if (!allows(context.access, access.right)) return fault(&KeyCauses::no_right, raw(access.right));
  if (const uint64_t bytes = overhang(context, access.address, access.length)) {
    return fault(&KeyCauses::out_of_bounds, bytes, context.length);
  }
  memory = {&key->pages, access.address - context.start};
  if (!context.window) [[likely]] {
    return std::nullopt;
  }

  if (&causes_for(access.right) != &kRemote) return fault(&KeyCauses::unknown);
  if (context.type2 && key->qpn != who.qpn)
    return Reason{remote_wrong_qp, {0, access.key, raw(key->qpn)}};
  Key* region = live_region(key->region_key);
  if (region == nullptr) return fault(&KeyCauses::freed);
  const uint64_t address = key->region_address + memory.offset;
  if (const uint64_t bytes = overhang(region->context, address, access.length)) {
    return fault(&KeyCauses::out_of_bounds, bytes, region->context.length);
  }
  if (access.right != Access::remote_read && !allows(region->context.access, Access::local_write)) {
    return fault(&KeyCauses::no_right, raw(Access::local_write));
  }
  memory = {&region->pages, address - region->context.start};
  return std::nullopt;
}

Fault KeyTable::bind(const KeyUpdate& update, Accessor who) {
  Key* window = window_for(update, who);
  if (window == nullptr) return Reason{not_a_window, {update.key}};
  KeyContext& context = window->context;
  if (context.type2 && !context.free) return Reason{window_in_use, {update.key}};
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
  Key* window = window_for(update, who);
  if (window == nullptr) return Reason{not_a_window, {update.key}};
  if (window->context.free) return Reason{window_already_free, {update.key}};
  if (window->qpn != who.qpn) return Reason{window_of_other_qp, {update.key, raw(window->qpn)}};
  unbind(*window);
  return std::nullopt;
}

Fault KeyTable::invalidate_for_peer(uint32_t key, Accessor who) {
  const Key* window = keys_.find(index_of(key));
  if (window == nullptr || window->context.tag != tag_of(key) ||
      invalidate({.key = key, .type2 = true}, who)) {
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
  const bool fits = key != nullptr && key->context.window && key->context.type2 == update.type2 &&
                    key->context.pd == who.pd;
  return fits ? key : nullptr;
}

void KeyTable::unbind(Key& window) {
  Key* region = window.context.free ? nullptr : live_region(window.region_key);
  if (region != nullptr && region->bound_windows != 0) --region->bound_windows;
  window.context.free = true;
}

}  // namespace hcasim
