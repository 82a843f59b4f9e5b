#pragma once

#include "firmware_if/field.hpp"
#include "runner/config/node.hpp"

namespace hcasim::runner {

/// Hands out zeroed memory at addresses that are the same in every run, since they show in WQEs
/// and packets. A page takes no room until it is written.
class AddressSpace {
 public:
  AddressSpace() = default;
  AddressSpace(const AddressSpace&) = delete;
  AddressSpace& operator=(const AddressSpace&) = delete;
  ~AddressSpace();

  /// A spare page follows, for requests that are meant to overshoot.
  Bytes allocate(uint64_t size, uint32_t page_offset, Place place);

 private:
  uint64_t used_ = 0;
};

}  // namespace hcasim::runner
