#include "rtl_bridge/transactor/channel_pins.hpp"

#include <algorithm>
#include <utility>

namespace hcasim::rtl::bench {
namespace {

constexpr std::string_view kValid = "valid";
constexpr std::string_view kRegisters = "cfg_";

/// Without _i or _o.
std::string stem_of(const NamedPin& pin) { return pin.name.substr(0, pin.name.size() - 2); }

const NamedPin* find_stem(const std::vector<NamedPin>& pins, const std::string& stem) {
  const auto found = std::ranges::find(pins, stem, stem_of);
  return found == pins.end() ? nullptr : &*found;
}

/// What a channel's pins start with, from what its `valid` does: cpl_, db_ for db_t, mem_ar.
std::string common_prefix(const std::string& handshake) {
  if (handshake.starts_with(kRegisters)) return std::string(kRegisters);
  return handshake.ends_with("_t") ? handshake.substr(0, handshake.size() - 1) : handshake;
}

}  // namespace

std::vector<ChannelPins> ChannelPins::among(const std::vector<NamedPin>& pins) {
  std::vector<ChannelPins> all;
  std::vector<std::string> prefixes;
  // The channel with the longest prefix that fits.
  const auto owner_of = [&](const NamedPin& pin) {
    std::optional<size_t> owner;
    for (size_t index = 0; index < all.size(); ++index) {
      if (all[index].channel_.to_bench == pin.is_input && pin.name.starts_with(prefixes[index]) &&
          (!owner || prefixes[index].size() > prefixes[*owner].size()))
        owner = index;
    }
    return owner;
  };

  std::vector<const NamedPin*> controls;
  for (const NamedPin& valid : pins) {
    std::string handshake = stem_of(valid);
    if (!handshake.ends_with(kValid)) continue;
    handshake.resize(handshake.size() - kValid.size());
    const NamedPin* ready = find_stem(pins, handshake + "ready");
    if (ready == nullptr) continue;
    const std::string prefix = common_prefix(handshake);
    if (const auto known = owner_of(valid); !known || prefixes[*known] != prefix) {
      prefixes.push_back(prefix);
      all.emplace_back().channel_ = {prefix.substr(0, prefix.find_last_not_of('_') + 1),
                                     valid.is_input};
    }
    ChannelPins& channel = all[*owner_of(valid)];
    channel.handshakes_.push_back({valid.pin, ready->pin});
    controls.insert(controls.end(), {&valid, ready});
    const NamedPin* keep = find_stem(pins, handshake + "keep");
    const NamedPin* last = find_stem(pins, handshake + "last");
    if (keep == nullptr || last == nullptr) continue;
    channel.stream_ = {keep->pin, last->pin};
    controls.insert(controls.end(), {keep, last});
  }

  for (const NamedPin& pin : pins) {
    const std::optional<size_t> owner = owner_of(pin);
    if (owner && std::ranges::count(controls, &pin) == 0)
      all[*owner].add_payload(pin, stem_of(pin).substr(prefixes[*owner].size()));
  }
  return all;
}

void ChannelPins::add_payload(const NamedPin& pin, std::string name) {
  if (name == "tdata" || pin.width > 64) {
    data_ = pin.pin.lanes().first(pin.width / 8);
    channel_.most_bytes = stream_ ? kMostBytes : data_.size();
    return;
  }
  if (pin.name == "dma_tuser_o") offset_field_ = fields_.size();
  channel_.fields.push_back({std::move(name), pin.width});
  fields_.push_back(pin.pin);
}

bool ChannelPins::valid() const {
  return std::ranges::all_of(handshakes_, [](const Handshake& one) { return one.valid.bit(); });
}

void ChannelPins::set_ready(bool has_room) const {
  const bool ready = has_room && valid();
  for (const Handshake& handshake : handshakes_) handshake.ready.bit() = ready;
}

std::optional<Transaction> ChannelPins::collect() {
  if (!transferred()) return std::nullopt;
  size_t count = stream_ ? 0 : data_.size();
  if (stream_) {
    for (const uint8_t byte : stream_->keep.lanes()) count += std::popcount(byte);
  }
  collected_.insert(collected_.end(), data_.begin(), data_.first(count).end());
  if (stream_ && stream_->last.bit() == 0) return std::nullopt;
  Transaction transaction{.data = std::exchange(collected_, {})};
  for (const Pin& field : fields_) transaction.values.push_back(field.get());
  return transaction;
}

void ChannelPins::offer(const Transaction* transaction) const {
  handshakes_.front().valid.bit() = transaction != nullptr;
  if (transaction == nullptr) return;
  for (size_t field = 0; field < fields_.size(); ++field)
    fields_[field].set(transaction->values[field] + (field == offset_field_ ? bytes_sent_ : 0));
  const ConstBytes rest = ConstBytes(transaction->data).subspan(bytes_sent_);
  const size_t count = std::min(rest.size(), data_.size());
  std::fill(std::ranges::copy(rest.first(count), data_.begin()).out, data_.end(), 0);
  if (!stream_) return;
  const Bytes keep = stream_->keep.lanes();
  std::ranges::fill(keep, 0);
  for (size_t lane = 0; lane < count; ++lane) keep[lane / 8] |= 1U << lane % 8;
  stream_->last.bit() = count == rest.size();
}

bool ChannelPins::advance(const Transaction& transaction) {
  if (!transferred()) return false;
  bytes_sent_ += data_.size();
  if (bytes_sent_ < transaction.data.size()) return false;
  bytes_sent_ = 0;
  return true;
}

}  // namespace hcasim::rtl::bench
