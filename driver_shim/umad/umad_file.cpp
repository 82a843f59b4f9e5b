#include "driver_shim/umad/umad_file.hpp"

#include <endian.h>
#include <sys/ioctl.h>

#include <cstring>

namespace hcasim::shim {
namespace {

constexpr uint32_t kMostAgents = 32;
constexpr size_t kCommonHeaderSize = 24;
/// With the header for segments, which some classes have.
constexpr size_t kShortestDatagram = 36;

uint32_t oui_of(const ib_user_mad_reg_req& request) {
  return request.oui[0] << 16 | request.oui[1] << 8 | request.oui[2];
}
uint32_t oui_of(const ib_user_mad_reg_req2& request) { return request.oui; }

Path path_in(const ib_user_mad_hdr& header) {
  Path path{.dlid = be16toh(header.lid), .path_bits = header.path_bits, .sl = header.sl};
  if (header.grh_present == 0) return path;
  path.global = true;
  path.sgid_index = header.gid_index;
  path.hop_limit = header.hop_limit;
  path.traffic_class = header.traffic_class;
  path.flow_label = be32toh(header.flow_label);
  std::ranges::copy(header.gid, path.dgid.begin());
  return path;
}

ib_user_mad_hdr header_of(const Datagram& datagram) {
  const Path& path = datagram.path;
  ib_user_mad_hdr header{.qpn = htobe32(raw(datagram.peer)),
                         .lid = htobe16(path.dlid),
                         .sl = path.sl,
                         .path_bits = path.path_bits,
                         .grh_present = path.global,
                         .gid_index = path.sgid_index,
                         .hop_limit = path.hop_limit,
                         .traffic_class = path.traffic_class,
                         .flow_label = htobe32(path.flow_label)};
  std::ranges::copy(path.dgid, header.gid);
  return header;
}

}  // namespace

UmadFile::~UmadFile() {
  for (const auto& [id, agent] : agents_) service_.remove(agent);
}

void UmadFile::write(uint64_t address, uint64_t size) {
  require(size >= header_size_ + kShortestDatagram);
  // It would take several segments.
  require(size <= header_size_ + mad::kSize, EOPNOTSUPP);
  ib_user_mad_hdr header{};
  require(process_.read(address, bytes_of(header).first(header_size_)), EFAULT);
  require(header.id < kMostAgents && header.pkey_index == 0);
  require(agents_.contains(header.id), EIO);
  Datagram datagram{.path = path_in(header), .peer = Qpn{be32toh(header.qpn) & 0xffffff}};
  require(process_.read(address + header_size_, Bytes(datagram.bytes).first(size - header_size_)),
          EFAULT);
  // Longer ones are beyond the clock's range.
  constexpr uint32_t kDayInMilliseconds = 86'400'000;
  service_.send(agents_[header.id], datagram,
                std::chrono::milliseconds(std::min(header.timeout_ms, kDayInMilliseconds)),
                header.retries);
}

void UmadFile::ioctl(uint64_t request, uint64_t argument) {
  switch (request) {
    case IB_USER_MAD_REGISTER_AGENT: return register_agent<ib_user_mad_reg_req>(argument);
    case IB_USER_MAD_REGISTER_AGENT2:
      if (!is_settled_) header_size_ = sizeof(ib_user_mad_hdr);
      return register_agent<ib_user_mad_reg_req2>(argument);
    case IB_USER_MAD_ENABLE_PKEY:
      require(!is_settled_);
      header_size_ = sizeof(ib_user_mad_hdr);
      return;
    case IB_USER_MAD_UNREGISTER_AGENT: {
      uint32_t id = 0;
      require(process_.read(argument, bytes_of(id)), EFAULT);
      require(agents_.contains(id));
      return service_.remove(agents_.extract(id).mapped());
    }
    default: fail(ENOTTY);
  }
}

template <class Registration>
void UmadFile::register_agent(uint64_t argument) {
  Registration request{};
  require(process_.read(argument, bytes_of(request)), EFAULT);
  require(request.qpn <= 1 && request.rmpp_version <= 1);
  uint32_t id = 0;
  while (agents_.contains(id)) ++id;
  require(id < kMostAgents, ENOMEM);
  require(process_.write(argument, bytes_of(id)), EFAULT);

  ManagementService::Interest interest{request.mgmt_class, request.mgmt_class_version,
                                       oui_of(request)};
  if (request.mgmt_class != 0) {
    interest.methods = request.method_mask[1];
    interest.methods = interest.methods << 64 | decltype(interest.methods)(request.method_mask[0]);
  }
  const uint32_t agent = service_.add(
      {&device_, request.qpn == 0, interest, std::bind_front(&UmadFile::deliver, this, id)});
  agents_[id] = agent;
  is_settled_ = true;
}

/// Of a request that has timed out, only the common header comes back.
void UmadFile::deliver(uint32_t id, const Datagram& datagram, ManagementService::Outcome outcome) {
  const bool timed_out = outcome == ManagementService::Outcome::timed_out;
  std::vector<uint8_t> record(header_size_ + (timed_out ? kCommonHeaderSize : mad::kSize));
  ib_user_mad_hdr header = header_of(datagram);
  header.id = id;
  header.status = timed_out ? ETIMEDOUT : 0;
  header.length = record.size();
  std::memcpy(record.data(), &header, header_size_);
  std::memcpy(&record[header_size_], datagram.bytes.data(), record.size() - header_size_);
  arrivals_.post(id, record);
}

}  // namespace hcasim::shim
