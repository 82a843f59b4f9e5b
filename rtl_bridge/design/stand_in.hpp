#pragma once

#include <string>
#include <string_view>

#include "model/sim/time.hpp"

namespace hcasim::rtl {

/// Takes the place of a Verilated block, and has whichever ports its slot claims.
class StandIn {
 public:
  virtual ~StandIn() = default;

  /// Returns the port's storage, which is laid out as an abi::Port's.
  virtual void* add_port(const std::string& name, uint32_t width, bool is_input) = 0;
  /// Of a port that a block may leave out or size as it likes; 0 if it is left out.
  virtual uint32_t width_of(std::string_view name) const = 0;
  virtual void eval(Time time) = 0;
};

}  // namespace hcasim::rtl
