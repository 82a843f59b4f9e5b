#pragma once

#include "firmware_if/formats/contexts.hpp"

namespace hcasim {

class Port;

/// Turns a management datagram into its response. The agent has the PortInfo and, if
/// `with_node_guid`, that one field of the NodeInfo.
CommandStatus answer_mad(const Port& port, bool with_node_guid, Bytes datagram);

}  // namespace hcasim
