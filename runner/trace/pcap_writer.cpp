#include "runner/trace/pcap_writer.hpp"

#include "model/wire/frame.hpp"

// Two structures are all there is to the format. libpcap would load D-Bus into every run for them,
// and does not report a failed write.
namespace hcasim::runner {
namespace {

constexpr uint32_t kLinkTypeEthernet = 1;
constexpr uint32_t kLinkTypeErf = 197;

struct FileHeader {
  /// Tells readers the byte order, and that times are in nanoseconds.
  uint32_t magic = 0xa1b23c4d;
  std::array<uint16_t, 2> version{2, 4};
  std::array<uint32_t, 2> reserved{};
  uint32_t longest_record = 0xffff;
  uint32_t link_type;
};

struct RecordHeader {
  uint32_t seconds;
  uint32_t nanoseconds;
  uint32_t stored_size;
  uint32_t original_size;
};

using ErfHeader = std::array<uint8_t, 16>;

/// Wireshark takes an ERF record's time from here: little-endian seconds with 32 bits of fraction.
ErfHeader erf_header(const RecordHeader& record, size_t frame_size, bool of_link_layer) {
  constexpr uint8_t kInfiniBand = 21;
  constexpr uint8_t kInfiniBandLink = 25;
  constexpr uint8_t kVaryingLength = 0x04;
  constexpr uint64_t kNanosecondsPerSecond = kSecond / kNanosecond;
  const uint64_t fraction = divide_up(uint64_t{record.nanoseconds} << 32, kNanosecondsPerSecond);
  ErfHeader header{};
  be64(0).set(header, uint64_t{record.seconds} << 32 | fraction);
  std::reverse(header.begin(), header.begin() + 8);
  be8(8).set(header, of_link_layer ? kInfiniBandLink : kInfiniBand);
  be8(9).set(header, kVaryingLength);
  be16(10).set(header, header.size() + frame_size);
  be16(14).set(header, frame_size);
  return header;
}

std::string_view chars_of(const void* data, size_t size) {
  return {static_cast<const char*>(data), size};
}

}  // namespace

PcapWriter::PcapWriter(const std::filesystem::path& path, LinkType link)
    : link_(link), file_(path, "the capture") {
  const FileHeader header{.link_type =
                              link == LinkType::ethernet ? kLinkTypeEthernet : kLinkTypeErf};
  file_.write(chars_of(&header, sizeof header));
}

void PcapWriter::on_event(const Event& event) {
  if (const auto* made = std::get_if<BlockFrameEvent>(&event.data))
    return write_record(event.time, made->frame);
  if (const auto* control = std::get_if<LinkFrameEvent>(&event.data)) {
    // Wireshark calls a flow control packet malformed unless it has room for an LRH and a GRH.
    constexpr size_t kLeastSize = 48;
    encode_frame(*control->frame, frame_);
    frame_.resize(std::max(frame_.size(), kLeastSize));
    return write_record(event.time, frame_, true);
  }
  const auto* sent = std::get_if<PacketEvent>(&event.data);
  if (sent == nullptr || !sent->outbound) return;
  encode_frame(*sent->packet, frame_);
  write_record(event.time, frame_);
}

void PcapWriter::write_record(Time time, ConstBytes frame, bool of_link_layer) {
  const size_t erf_size = link_ == LinkType::infiniband ? sizeof(ErfHeader) : 0;
  const uint32_t size = frame.size() + erf_size;
  const RecordHeader record{static_cast<uint32_t>(time / kSecond),
                            static_cast<uint32_t>(time % kSecond / kNanosecond), size, size};
  const ErfHeader erf = erf_header(record, frame.size(), of_link_layer);
  file_.write({chars_of(&record, sizeof record), chars_of(erf.data(), erf_size),
               chars_of(frame.data(), frame.size())});
}

}  // namespace hcasim::runner
