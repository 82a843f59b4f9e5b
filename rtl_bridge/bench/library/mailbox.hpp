#pragma once

#include <deque>
#include <span>
#include <string_view>

#include "rtl_bridge/transactor/messages.hpp"

namespace hcasim::rtl::bench {

/// The transactions of one run, on the bench's side and by their names. Misuse throws, and changes
/// nothing.
class Mailbox {
 public:
  explicit Mailbox(std::vector<Channel> channels = {});

  /// An empty name stands for any channel.
  bool receive(std::string_view channel);
  const Transaction& received() const;
  const Channel& received_on() const { return channels_[received().channel]; }
  uint64_t get(std::string_view field) const;

  void set(std::string_view channel, std::string_view field, uint64_t value);
  void send(std::string_view channel, std::span<const uint8_t> data);
  uint32_t backlog(std::string_view channel) const { return backlogs_[find(channel, false)]; }

  bool has_arrivals() const { return !arrivals_.empty(); }
  /// What the bench has done since the last call.
  Traffic take_traffic();
  void deliver(Traffic from_model);

 private:
  uint32_t find(std::string_view channel, bool to_bench) const;

  std::vector<Channel> channels_;
  // For each channel from the bench.
  std::vector<std::vector<uint64_t>> next_values_;
  std::vector<uint32_t> backlogs_;
  std::deque<Transaction> arrivals_;
  std::optional<Transaction> received_;
  Traffic traffic_;
};

}  // namespace hcasim::rtl::bench
