#pragma once

#include <string_view>

#include "driver_shim/client/doorbell_directory.hpp"
#include "driver_shim/drivers/driver.hpp"
#include "driver_shim/uverbs/objects.hpp"
#include "driver_shim/uverbs/request.hpp"

namespace hcasim::shim {

class IbDevice;

/// Where a provider put a queue, in its own process.
struct QueueAddresses {
  uint64_t ring = 0;
  /// 0 if the queue has no doorbell record.
  uint64_t record = 0;
  /// Set if a QP's send queue is not in `ring`.
  std::optional<uint64_t> send_ring;
  uint64_t ring_alignment = kPageSize;
};

/// What a QP's creation tells the provider's part.
struct QpRequest {
  Qp& qp;
  /// Null for a QP that only sends or, as an XRC target, only receives.
  const Cq* send_cq;
  const Cq* receive_cq;
};

/// The private part of each uverbs call: what a provider and its kernel driver tell each other.
/// The `read_` functions complete a context from it, and the `answer_` functions reply.
class ProviderAbi {
 public:
  virtual ~ProviderAbi() = default;

  virtual unsigned version() const = 0;
  virtual DoorbellDirectory doorbell_layout() const = 0;
  virtual void describe_limits(const Limits& limits,
                               ib_uverbs_ex_query_device_resp& device) const = 0;

  virtual void answer_context(File& file, Request& request) = 0;
  virtual void answer_device(const IbDevice& device, Request& request, uint64_t rss_fields) = 0;
  virtual void answer_pd(Request& request, Pdn pd) = 0;
  virtual void answer_address(Request& request, const Path& path) = 0;

  virtual QueueAddresses read_cq(File& file, const Request& request, CqContext& context) = 0;
  virtual uint64_t read_resized_cq(const Request& request) = 0;
  virtual void answer_cq(Request& request, Cqn cq) = 0;
  virtual QueueAddresses read_srq(const Request& request, SrqContext& context) = 0;
  virtual void answer_srq(Request& request, Srqn srq) = 0;
  /// Also says, in the QP's capacity, what the receive queue really holds.
  virtual QueueAddresses read_qp(File& file, const Request& request, const QpRequest& wanted) = 0;
  /// A DCT gets its number on the way to RTR.
  virtual void answer_dct(Request& /*request*/, Qpn /*dct*/) {}
  // What only some providers say and hear about a raw Ethernet QP.
  virtual void read_raw_qp(const Request& /*request*/, RawQpParts& /*parts*/) {}
  virtual RateLimit read_rate_limit(const Request& /*request*/) { fail(EOPNOTSUPP); }
  virtual void answer_raw_qp(Request& /*request*/, const RawQpNumbers& /*numbers*/) {}

  /// Whether a region that is registered again with so many pages gets a new key.
  virtual bool renews_key(uint64_t /*old_pages*/, uint64_t /*new_pages*/) const { return false; }

  /// Serves a method that only this driver has. Returns false if there is no such method.
  virtual bool serve(File& file, Request& request) = 0;
};

std::unique_ptr<ProviderAbi> make_mlx4_abi(uint8_t cqe_size);
std::unique_ptr<ProviderAbi> make_mlx5_abi();

}  // namespace hcasim::shim
