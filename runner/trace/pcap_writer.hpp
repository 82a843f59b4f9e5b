#pragma once

#include "runner/output/streamed_file.hpp"
#include "runner/trace/base/recorder.hpp"

namespace hcasim::runner {

/// Streams each packet that an adapter sends into a pcap file, stamped with the simulated
/// nanosecond at which its first bit left. InfiniBand frames go in ERF records, as ibdump's do.
/// A frame that an RTL block has made or changed is captured as it comes out of the block.
class PcapWriter : public Recorder {
 public:
  PcapWriter(const std::filesystem::path& path, LinkType link);

  EventKinds wanted() const override {
    return kEventKinds<PacketEvent, BlockFrameEvent, LinkFrameEvent>;
  }
  void on_event(const Event& event) override;
  void finish() override { file_.close(); }

 private:
  void write_record(Time time, ConstBytes frame, bool of_link_layer = false);

  LinkType link_;
  StreamedFile file_;
  std::vector<uint8_t> frame_;
};

}  // namespace hcasim::runner
