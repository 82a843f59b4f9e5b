#include "runner/trace/pcap_writer.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "model/wire/frame.hpp"
#include "runner/input_error.hpp"

// Two structures are all there is to the format. libpcap would load D-Bus into every run for them,
// and does not report a failed write.
namespace hcasim::runner {
namespace {

constexpr size_t kBufferSize = 1 << 18;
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
ErfHeader erf_header(const RecordHeader& record, size_t frame_size) {
  constexpr uint8_t kInfiniBand = 21;
  constexpr uint8_t kVaryingLength = 0x04;
  constexpr uint64_t kNanosecondsPerSecond = kSecond / kNanosecond;
  const uint64_t fraction = divide_up(uint64_t{record.nanoseconds} << 32, kNanosecondsPerSecond);
  ErfHeader header{};
  be64(0).set(header, uint64_t{record.seconds} << 32 | fraction);
  std::reverse(header.begin(), header.begin() + 8);
  be8(8).set(header, kInfiniBand);
  be8(9).set(header, kVaryingLength);
  be16(10).set(header, header.size() + frame_size);
  be16(14).set(header, frame_size);
  return header;
}

}  // namespace

PcapWriter::PcapWriter(std::filesystem::path path, LinkType link)
    : path_(std::move(path)),
      link_(link),
      buffer_(kBufferSize),
      file_(std::fopen(path_.c_str(), "wbe"), std::fclose) {
  if (!file_) {
    error_ = errno;
    fail();
  }
  std::setvbuf(file_.get(), buffer_.data(), _IOFBF, buffer_.size());
  const FileHeader header{.link_type =
                              link == LinkType::ethernet ? kLinkTypeEthernet : kLinkTypeErf};
  write(&header, sizeof header);
}

void PcapWriter::on_event(const Event& event) {
  const auto* sent = std::get_if<PacketEvent>(&event.data);
  if (sent == nullptr || !sent->outbound || !file_) return;
  encode_frame(*sent->packet, frame_);
  const bool in_erf = link_ == LinkType::infiniband;
  const uint32_t size = frame_.size() + (in_erf ? sizeof(ErfHeader) : 0);
  const RecordHeader record{static_cast<uint32_t>(event.time / kSecond),
                            static_cast<uint32_t>(event.time % kSecond / kNanosecond), size, size};
  write(&record, sizeof record);
  if (in_erf) write(erf_header(record, frame_.size()).data(), sizeof(ErfHeader));
  write(frame_.data(), frame_.size());
}

void PcapWriter::finish() {
  if (file_ && std::fclose(file_.release()) != 0 && error_ == 0) error_ = errno;
  if (error_ != 0) fail();
}

void PcapWriter::write(const void* data, size_t size) {
  if (error_ == 0 && std::fwrite(data, size, 1, file_.get()) != 1) error_ = errno;
}

void PcapWriter::fail() const {
  throw InputError(
      fmt::format("{}: cannot write the capture: {}", path_.string(), std::strerror(error_)));
}

}  // namespace hcasim::runner
