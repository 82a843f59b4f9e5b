#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "model/sim/time.hpp"
#include "rtl_bridge/design/design.hpp"
#include "rtl_bridge/errors.hpp"
#include "rtl_bridge/harness/pin.hpp"

namespace hcasim::rtl {

/// One instance of a design. A slot claims its ports by name, and then has them checked.
class Block {
 public:
  /// `waves` is an FST file, or empty.
  Block(const Design& design, uint32_t seed, const std::string& waves);

  /// A port that is not as claimed gives a pin that leads nowhere.
  Pin input(const std::string& name, uint32_t width = 1) { return claim(name, width, true); }
  Pin output(const std::string& name, uint32_t width = 1) { return claim(name, width, false); }
  /// 0 if there is no such port.
  uint32_t width_of(std::string_view name) const;
  /// Throws a Refusal that names each wrong port, and each input that nobody claimed.
  void check_ports() const;

  void eval(Time time) {
    if (stand_in_) [[unlikely]] {
      return stand_in_->eval(time);
    }
    if (const char* why = module_.eval(instance_.get(), time)) throw Misbehaviour(why);
  }
  void run_final_blocks(Time time) {
    if (const char* why = module_.finish(instance_.get(), time))
      throw Misbehaviour(std::string("in a final block: ") + why);
  }
  /// In Verilator's format.
  std::string coverage() const;
  /// Completes the waves. The pins are invalid from now on.
  void close() { instance_.reset(); }

 private:
  std::span<const abi::Port> ports() const { return {module_.ports, module_.port_count}; }
  const abi::Port* find(std::string_view name) const;
  void tie(const Choice::Tie& tie);
  Pin claim(const std::string& name, uint32_t width, bool is_input);

  const Design& design_;
  const abi::Module& module_;
  std::unique_ptr<abi::Instance, void (*)(abi::Instance*)> instance_;
  std::unique_ptr<StandIn> stand_in_;
  std::vector<const abi::Port*> claimed_;
  std::vector<std::string> complaints_;
  std::array<uint64_t, Pin::kMaxWidth / 64> nowhere_{};
};

}  // namespace hcasim::rtl
