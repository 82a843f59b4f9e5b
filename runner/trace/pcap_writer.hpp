#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <vector>

#include "model/sim/events.hpp"

namespace hcasim::runner {

/// Streams each packet that an adapter sends into a pcap file, stamped with the simulated
/// nanosecond at which its first bit left. InfiniBand frames go in ERF records, as ibdump's do.
class PcapWriter : public Listener {
 public:
  static constexpr EventKinds kKinds = kEventKinds<PacketEvent>;

  /// Throws InputError if the file cannot be created.
  PcapWriter(std::filesystem::path path, LinkType link);

  /// Never throws: after a failed write it drops the rest, and `finish` reports the failure.
  void on_event(const Event& event) override;

  /// Closes the file. Throws InputError if any of it could not be written.
  void finish();

 private:
  void write(const void* data, size_t size);
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  LinkType link_;
  std::vector<char> buffer_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  /// The `errno` of the first failure.
  int error_ = 0;
  std::vector<uint8_t> frame_;
};

}  // namespace hcasim::runner
