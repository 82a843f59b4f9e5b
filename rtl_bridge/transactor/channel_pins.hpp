#pragma once

#include "rtl_bridge/harness/pin.hpp"
#include "rtl_bridge/transactor/messages.hpp"

namespace hcasim::rtl::bench {

struct NamedPin {
  std::string name;
  uint32_t width = 0;
  bool is_input = false;
  Pin pin;
};

/// The block's side of a valid/ready channel. It turns transfers into transactions, or back.
class ChannelPins {
 public:
  /// Finds a slot's channels by the names of its pins.
  static std::vector<ChannelPins> among(const std::vector<NamedPin>& pins);

  const Channel& channel() const { return channel_; }
  bool valid() const;

  // For a channel to the bench.
  void set_ready(bool has_room) const;
  /// At a rising edge: the transaction, if this transfer completes one.
  std::optional<Transaction> collect();

  // For a channel from the bench.
  /// Puts the next beat on the pins. With null, `valid` falls.
  void offer(const Transaction* transaction) const;
  /// At a rising edge: whether the transaction's last beat was taken.
  bool advance(const Transaction& transaction);

 private:
  struct Handshake {
    Pin valid;
    Pin ready;
  };
  struct Stream {
    Pin keep;
    Pin last;
  };

  void add_payload(const NamedPin& pin, std::string name);
  bool transferred() const { return valid() && handshakes_.front().ready.bit() != 0; }

  Channel channel_;
  /// AXI4-Lite's address and data are one transaction.
  std::vector<Handshake> handshakes_;
  std::vector<Pin> fields_;
  /// The field that is the offset of each beat, and for the bench that of the first.
  std::optional<size_t> offset_field_;
  Bytes data_;
  std::optional<Stream> stream_;
  std::vector<uint8_t> collected_;
  size_t bytes_sent_ = 0;
};

}  // namespace hcasim::rtl::bench
