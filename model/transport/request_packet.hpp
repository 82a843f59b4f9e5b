#pragma once

#include "firmware_if/formats/wqe.hpp"
#include "model/wire/packet.hpp"

namespace hcasim {

/// The type of one packet of a request.
constexpr PacketType request_type(Operation operation, bool first, bool last) {
  using enum PacketType;
  const auto by_position = [&](PacketType start, PacketType middle, PacketType end,
                               PacketType only) {
    if (last) return first ? only : end;
    return first ? start : middle;
  };
  switch (operation) {
    case Operation::write: return by_position(write_first, write_middle, write_last, write_only);
    case Operation::write_immediate:
      return by_position(write_first, write_middle, write_last_immediate, write_only_immediate);
    case Operation::send_immediate:
      return by_position(send_first, send_middle, send_last_immediate, send_only_immediate);
    case Operation::send_invalidate:
      return by_position(send_first, send_middle, send_last_invalidate, send_only_invalidate);
    case Operation::read: return read_request;
    case Operation::compare_swap: return compare_swap;
    case Operation::fetch_add: return fetch_add;
    case Operation::masked_compare_swap: return masked_compare_swap;
    case Operation::masked_fetch_add: return masked_fetch_add;
    default: return by_position(send_first, send_middle, send_last, send_only);
  }
}

/// Sets the type and the extension headers of the packet that starts `offset` bytes into a request.
inline void fill_request_headers(const SendWqe& wqe, uint64_t offset, bool last,
                                 Transport& header) {
  using enum PacketTraits::Flag;
  header.type = request_type(wqe.operation, offset == 0, last);
  const PacketTraits& kind = traits(header.type);
  header.solicited = wqe.solicited && last && kind.has(kSend | kImmediate);
  if (kind.has(kRdmaHeader | kAtomicHeader)) {
    header.remote_address = wqe.remote_address + offset;
    header.remote_key = wqe.remote_key;
  }
  if (kind.has(kRdmaHeader)) header.dma_length = wqe.data.length - offset;
  if (kind.has(kAtomicHeader)) {
    header.swap_or_add = wqe.swap_or_add;
    header.compare = wqe.compare;
    if (kind.has(kMaskHeader)) header.masks = wqe.masks;
  }
  if (kind.has(kImmediate | kInvalidate)) header.immediate = wqe.immediate;
  if (header.service == Service::xrc) header.srq = wqe.remote_srq;
}

}  // namespace hcasim
