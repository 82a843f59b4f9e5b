#pragma once

#include "model/sim/fifo.hpp"
#include "rtl_bridge/harness/handshake.hpp"

// In a stream, a packet's first byte is in bits 7:0 of its first beat. Only the last beat may be
// short, and its bytes are in the lowest lanes.
namespace hcasim::rtl {

/// The bytes of a stream whose width the block chooses. A width that no stream has gives another,
/// which the check of the ports then asks for.
uint32_t stream_lanes(const Block& block, std::string_view data);

/// An AXI4-Stream into the block.
class StreamSource {
 public:
  StreamSource(Ports& ports, const std::string& name, uint32_t lanes);

  bool busy() const { return sending_ || channel_.pending(); }
  /// The bytes must last while `busy`.
  void send(ConstBytes packet) {
    rest_ = packet;
    sending_ = true;
  }
  /// Puts the next beat on the pins, if it is time.
  void drive() {
    if (sending_ && !channel_.pending()) load_beat();
  }

 private:
  void load_beat();

  Source channel_;
  Pin data_;
  Pin keep_;
  Pin last_;
  uint32_t lanes_;
  ConstBytes rest_;
  bool sending_ = false;
};

/// An AXI4-Stream out of the block.
class StreamSink : public Sink {
 public:
  StreamSink(Ports& ports, const std::string& name, uint32_t lanes);

  /// Adds the beat that was transferred to `packet`, and returns whether it is the last.
  bool collect(std::vector<uint8_t>& packet, size_t longest) const;

  const Pin data;
  const Pin keep;
  const Pin last;

 private:
  uint32_t lanes_;
};

/// The write channels of an AXI4-Lite port of the block, with one write outstanding.
class RegisterPort {
 public:
  RegisterPort(Ports& ports, const std::string& name);

  bool busy() const { return !writes_.empty(); }
  /// Whether the last write was answered with an error.
  bool refused() const { return refused_; }
  /// An error refuses the run, in the name of `purpose`, unless that is empty.
  void write(uint32_t address, uint32_t value, std::string purpose) {
    writes_.push({address, value, std::move(purpose)});
  }
  void drive() {
    if (!busy()) return;
    if (!started_) return start();
    // A block must not look at data that it has taken.
    if (!data_.pending()) wdata_.set(~writes_.front().value);
  }
  void sample() {
    if (response_.transferred()) finish();
  }

 private:
  struct Write {
    uint32_t address = 0;
    uint32_t value = 0;
    std::string purpose;
  };

  void start();
  void finish();

  Source address_;
  Source data_;
  Sink response_;
  Pin awaddr_;
  Pin wdata_;
  Pin wstrb_;
  Pin bresp_;
  Fifo<Write> writes_;
  bool started_ = false;
  bool refused_ = false;
};

}  // namespace hcasim::rtl
