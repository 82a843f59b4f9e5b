// What a WQE can change of an indirect key or a region.

#include "model/memory/key_table.hpp"

namespace hcasim {
namespace {

/// A region's room for translations is handed out in blocks of this many entries.
constexpr uint32_t kEntriesInBlock = 4;
constexpr size_t kPagesInEntry = 2;

void apply(const KeyChange& change, KeyContext& context) {
  context.free = change.free.value_or(context.free);
  context.pd = change.pd.value_or(context.pd);
  context.type2 = change.peer_invalidates.value_or(context.type2);
  context.tag = change.tag.value_or(context.tag);
  context.start = change.start.value_or(context.start);
  context.length = change.length.value_or(context.length);
  context.access = static_cast<Access>(raw(context.access) & ~raw(change.revoked)) | change.granted;
}

}  // namespace

Fault KeyTable::configure(const KeyChange& change, Changer who) {
  Key* key = keys_.find(index_of(change.key));
  const auto is_open_to_change = [&](const KeyContext& context) {
    return (context.window || (context.changeable && !context.physical && who.privileged)) &&
           (who.any_domain || (context.pd == who.pd && change.pd.value_or(who.pd) == who.pd));
  };
  if (key == nullptr || !is_open_to_change(key->context))
    return Reason{Cause::not_a_window, {change.key}};
  KeyContext& context = key->context;
  if (change.must_be_free && !context.free) return Reason{Cause::window_in_use, {change.key}};
  if (change.must_be_in_use && context.free)
    return Reason{Cause::window_already_free, {change.key}};
  const uint64_t room =
      context.window ? context.list_capacity : align_up(context.list_capacity, kEntriesInBlock);
  if (const uint32_t end = change.list_offset + change.list_entries;
      change.list_entries != 0 && end > room)
    return Reason{Cause::key_list_too_long, {change.key, end, room}};

  if (context.window && !key->list) {
    unbind(*key);
    key->list.emplace();
  }
  if (context.window && change.list_entries != 0) key->list.emplace(change.list);
  apply(change, context);
  if (!context.window) load_pages(*key, change);
  if (on_change) on_change(index_of(change.key));
  return std::nullopt;
}

void KeyTable::load_pages(Key& region, const KeyChange& change) {
  KeyContext& context = region.context;
  std::vector<BusAddress>& all = region.translations;
  if (!change.pages.empty()) {
    const size_t first = change.list_offset * kPagesInEntry;
    all.resize(std::max(all.size(), first + change.pages.size()));
    std::ranges::copy(change.pages, &all[first]);
  }
  context.pages.log_page_size = change.log_page_size.value_or(context.pages.log_page_size);
  if (!change.pages.empty() ||
      (!all.empty() && (change.start || change.length || change.log_page_size))) {
    const uint64_t page_size = uint64_t{1} << context.pages.log_page_size;
    const uint64_t skipped = context.start % page_size;
    region.pages = {};
    for (size_t i = 0; i < all.size() && i * page_size < skipped + context.length; ++i)
      region.pages.append(all[i], page_size);
    region.pages.skip(skipped);
  }
  // A key ends with its pages, whatever length it was given.
  if (!context.free) context.length = std::min(context.length, region.pages.size());
}

}  // namespace hcasim
