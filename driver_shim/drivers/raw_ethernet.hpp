#pragma once

#include "driver_shim/host/iommu.hpp"
#include "firmware_if/formats/rss.hpp"

// What the uverbs methods and a driver tell each other about raw Ethernet QPs and their rules.
namespace hcasim::shim {

struct RawQpParts {
  /// On mlx5 this has only the receive queue, and either may be missing.
  const DmaMemory* ring = nullptr;
  const DmaMemory* send_ring = nullptr;
  /// It takes frames that were sent from its own transport domain.
  bool own_unicast = false;
  bool own_multicast = false;
  /// A QP without rings spreads its frames over this table of queues.
  std::optional<uint32_t> queue_table;
  RssHash hash;
};

struct RawQpNumbers {
  Qpn qp{};
  // mlx5 only.
  std::optional<Qpn> receive_queue;
  std::optional<uint32_t> tir;
  std::optional<uint32_t> tis;
};

enum class FlowId : uint64_t {};

struct FlowRule {
  /// Numbered as `ibv_flow_attr_type`.
  enum class Type : uint8_t { normal, all_default, multicast_default, sniffer };

  Type type = Type::normal;
  uint16_t priority = 0;
  /// Rules of lower priority see its frames too.
  bool dont_trap = false;
  FlowMatch match;
  std::optional<uint32_t> flow_tag;
  bool drops = false;
  /// It names a field, a header or an action that the model lacks.
  bool beyond_model = false;
};

}  // namespace hcasim::shim
