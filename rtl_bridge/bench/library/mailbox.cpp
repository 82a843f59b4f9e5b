#include "rtl_bridge/bench/library/mailbox.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

namespace hcasim::rtl::bench {
namespace {

/// Far more than a design holds, so the bench is not heeding back-pressure.
constexpr uint32_t kLongestBacklog = 65536;

size_t find_field(const Channel& channel, std::string_view name) {
  const auto found = std::ranges::find(channel.fields, name, &Field::name);
  if (found != channel.fields.end()) return found - channel.fields.begin();
  std::vector<std::string_view> names;
  for (const Field& field : channel.fields) names.push_back(field.name);
  throw std::invalid_argument(fmt::format("{} has no field '{}'; it has {}{}", channel.name, name,
                                          fmt::join(names, ", "), names.empty() ? "none" : ""));
}

}  // namespace

Mailbox::Mailbox(std::vector<Channel> channels)
    : channels_(std::move(channels)), backlogs_(channels_.size()) {
  for (const Channel& channel : channels_) next_values_.emplace_back(channel.fields.size());
}

bool Mailbox::receive(std::string_view channel) {
  const auto oldest =
      channel.empty() ? arrivals_.begin()
                      : std::ranges::find(arrivals_, find(channel, true), &Transaction::channel);
  if (oldest == arrivals_.end()) return false;
  traffic_.taken.push_back(oldest->channel);
  received_ = std::move(*oldest);
  arrivals_.erase(oldest);
  return true;
}

const Transaction& Mailbox::received() const {
  if (received_) return *received_;
  throw std::logic_error("hcasim_receive has taken no transaction in this run");
}

uint64_t Mailbox::get(std::string_view field) const {
  return received().values[find_field(received_on(), field)];
}

void Mailbox::set(std::string_view channel, std::string_view field, uint64_t value) {
  const uint32_t index = find(channel, false);
  const size_t place = find_field(channels_[index], field);
  const uint32_t width = channels_[index].fields[place].width;
  if (std::cmp_greater(std::bit_width(value), width)) {
    throw std::invalid_argument(fmt::format("{:#x} is too wide for {} of {}, which has {} bit{}",
                                            value, field, channel, width, width == 1 ? "" : "s"));
  }
  next_values_[index][place] = value;
}

void Mailbox::send(std::string_view channel, std::span<const uint8_t> data) {
  const uint32_t index = find(channel, false);
  if (const uint32_t most = channels_[index].most_bytes; data.size() > most) {
    throw std::invalid_argument(
        fmt::format("{} carries at most {} bytes, and not {}", channel, most, data.size()));
  }
  if (backlogs_[index] == kLongestBacklog) {
    throw std::logic_error(fmt::format("{} transactions wait on {}; step, and heed hcasim_backlog",
                                       kLongestBacklog, channel));
  }
  traffic_.sent.push_back({index, next_values_[index], {data.begin(), data.end()}});
  std::ranges::fill(next_values_[index], 0);
  ++backlogs_[index];
}

Traffic Mailbox::take_traffic() { return std::exchange(traffic_, {}); }

void Mailbox::deliver(Traffic from_model) {
  std::ranges::move(from_model.sent, std::back_inserter(arrivals_));
  for (const uint32_t channel : from_model.taken) --backlogs_.at(channel);
}

uint32_t Mailbox::find(std::string_view channel, bool to_bench) const {
  for (uint32_t index = 0; index < channels_.size(); ++index) {
    if (channels_[index].to_bench == to_bench && channels_[index].name == channel) return index;
  }
  std::vector<std::string_view> names;
  for (const Channel& other : channels_) {
    if (other.to_bench == to_bench) names.push_back(other.name);
  }
  throw std::invalid_argument(fmt::format("the bench cannot {} on '{}', only on {}",
                                          to_bench ? "receive" : "send", channel,
                                          fmt::join(names, ", ")));
}

}  // namespace hcasim::rtl::bench
