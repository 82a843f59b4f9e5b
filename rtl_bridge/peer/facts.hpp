#pragma once

#include "model/wire/packet.hpp"
#include "rtl_bridge/design/expression.hpp"
#include "rtl_bridge/design/mapping.hpp"

// What a peer is told, and the names that its mapping has for it.
namespace hcasim::rtl {

struct Station {
  Mac mac{};
  uint32_t ip = 0;
};

struct Region {
  uint32_t key = 0;
  uint64_t address = 0;
  uint64_t length = 0;
  Pdn pd{};
  Access access{};
  /// Its place in the block's table.
  uint32_t index = 0;
};

struct Connection {
  Qpn qpn{};
  /// Of the packets that the block sends.
  Route route;
  QpContext context;
  /// Its place in the block's table.
  uint32_t index = 0;
  /// Sends that were posted to it so far.
  uint64_t requests = 0;
};

struct SendRequest {
  Operation operation = Operation::nop;
  Sge data;
  uint64_t remote_address = 0;
  uint32_t remote_key = 0;
  uint32_t immediate = 0;
  Psn psn{};
};

/// Whatever an occasion is not about stays blank.
struct Facts {
  Station station;
  Region region;
  Connection connection;
  SendRequest request;
};

Values values_of(Occasion occasion, const Facts& facts);

/// What a block needs for a connection with this route.
std::vector<PeerFeature> features_of(const Route& route);
/// The route of the packets that come back.
Route reversed(Route route);

}  // namespace hcasim::rtl
