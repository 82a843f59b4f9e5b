#pragma once

#include <optional>

#include "model/sim/fifo.hpp"
#include "rtl_bridge/harness/handshake.hpp"

// The subordinate's side of an AXI4 port of the block. The block chooses the widths, and may leave
// out the signals for size, burst type, id and user. Bursts are answered in order.
namespace hcasim::rtl {

/// What lies behind the port. A `false` becomes SLVERR or DECERR.
class AxiTarget {
 public:
  virtual ~AxiTarget() = default;
  virtual bool read(uint64_t address, uint64_t user, Bytes bytes) = 0;
  virtual bool write(uint64_t /*address*/, uint64_t /*user*/, ConstBytes /*bytes*/) {
    return false;
  }
};

/// The beats that a burst has yet to transfer.
struct AxiBurst {
  uint64_t address = 0;
  uint32_t beats = 0;
  uint32_t beat_bytes = 0;
  uint64_t id = 0;
  uint64_t user = 0;
  /// The first edge at which it may be answered.
  uint64_t due = 0;

  /// Fewer than `beat_bytes` in the first beat of an unaligned burst.
  uint32_t next_bytes() const { return beat_bytes - address % beat_bytes; }
  void advance() {
    address += next_bytes();
    --beats;
  }
};

/// AR or AW.
class AxiAddressChannel : public Sink {
 public:
  AxiAddressChannel(Ports& ports, const std::string& prefix, uint32_t lanes);

  /// The burst that was transferred. Throws if it breaks AXI4's rules, or is not of type INCR.
  AxiBurst burst() const;
  uint32_t id_width() const { return id_width_; }

 private:
  std::optional<Pin> carries_if_there(const Ports& ports, const std::string& signal,
                                      uint32_t width = 0);

  uint32_t lanes_;
  uint32_t id_width_;
  Pin address_;
  Pin length_;
  std::optional<Pin> size_;
  std::optional<Pin> type_;
  std::optional<Pin> id_;
  std::optional<Pin> user_;
};

/// AR and R. Each beat is read from the target as it is put on the pins.
class AxiReadPort {
 public:
  /// A burst's first beat comes `latency` cycles after its address, or later.
  AxiReadPort(Ports& ports, const std::string& name, AxiTarget& target, uint64_t latency = 0);

  bool busy() const { return !bursts_.empty() || data_channel_.pending(); }
  void drive(uint64_t edge) {
    if (!bursts_.empty() && !data_channel_.pending() && bursts_.front().due <= edge) load_beat();
  }
  void sample(uint64_t edge) {
    if (address_channel_.transferred()) take_burst(edge);
  }

 private:
  void take_burst(uint64_t edge);
  void load_beat();

  AxiTarget& target_;
  uint64_t latency_;
  uint32_t lanes_;
  AxiAddressChannel address_channel_;
  Source data_channel_;
  Pin data_;
  Pin response_;
  Pin last_;
  std::optional<Pin> id_;
  Fifo<AxiBurst> bursts_;
};

/// AW, W and B. Data is taken once its address is known, and written beat by beat. Under
/// back-pressure an address may wait until data is on offer, as AXI4 allows.
class AxiWritePort {
 public:
  /// A burst's response comes `latency` cycles after its last beat, or later.
  AxiWritePort(Ports& ports, const std::string& name, AxiTarget& target, uint64_t latency = 0);

  /// A burst that waits for its data does not count: the block owes that.
  bool busy() const { return !answers_.empty() || response_channel_.pending(); }
  void drive(uint64_t edge);
  void sample(uint64_t edge);
  /// Throws if the block is idle in the middle of a burst.
  void check_done() const;

 private:
  struct Answer {
    uint64_t id = 0;
    uint64_t due = 0;
    uint32_t response = 0;
  };

  void take_beat(uint64_t edge);

  AxiTarget& target_;
  uint64_t latency_;
  uint32_t lanes_;
  AxiAddressChannel address_channel_;
  Sink data_channel_;
  Pin data_;
  Pin strobes_;
  Pin last_;
  Source response_channel_;
  Pin response_;
  std::optional<Pin> id_;
  Fifo<AxiBurst> bursts_;
  Fifo<Answer> answers_;
  BackPressure& pressure_;
  bool awaits_data_ = false;
  bool failed_ = false;
};

}  // namespace hcasim::rtl
