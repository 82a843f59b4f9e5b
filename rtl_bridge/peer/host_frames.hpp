#pragma once

#include <functional>

#include "rtl_bridge/peer/facts.hpp"

// The frames that the network stacks of the other hosts would exchange with a peer.
namespace hcasim::rtl {

/// The MAC address of the host that has an IPv4 address.
using Neighbours = std::function<std::optional<Mac>(uint32_t ip)>;

/// Empty unless the frame is an ARP request for the address of a neighbour.
std::vector<uint8_t> answer_arp(ConstBytes frame, const Neighbours& neighbours);

/// From and to the same port.
std::vector<uint8_t> udp_frame(Station from, Station to, uint16_t port, ConstBytes data);
/// Where the frame goes, if it is a UDP datagram.
std::optional<uint16_t> udp_port_of(ConstBytes frame);

}  // namespace hcasim::rtl
