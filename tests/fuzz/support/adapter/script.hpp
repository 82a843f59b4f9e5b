#pragma once

#include "firmware_if/formats/contexts.hpp"
#include "tests/fuzz/target.hpp"

// The input of a target that runs an adapter: a set-up, then steps. A mark comes before each step,
// so that bytes which a fuzzer adds or drops change only one.
namespace hcasim::fuzz {

/// Any bytes give one that works.
struct Setup {
  bool mlx5 = false;
  LinkType link = LinkType::infiniband;
  Service service = Service::rc;
  bool queue_checks = false;
  /// Each transfer is checked. The adapter then takes its slower way to memory.
  bool watch_dma = false;
  bool fragmented_memory = false;
  bool shared_receives = false;
  bool signed_wqes = false;
  bool scatter_to_cqe = false;
  bool small_cq = false;
  bool large_mtu = false;
  CqeCompression compression = CqeCompression::none;
  /// 0 to 3: which kind of network header packets have.
  uint8_t address_kind = 0;
};

struct Step {
  uint8_t kind = 0;
  uint32_t operand = 0;
  ConstBytes bytes;
};

class Script {
 public:
  explicit Script(const Setup& setup);

  template <class Kind>
  Script& add(Kind kind, uint32_t operand = 0, ConstBytes bytes = {}) {
    return add({raw(kind), operand, bytes});
  }
  Script& add(const Step& step);
  const Input& input() const { return input_; }

 private:
  Input input_;
};

Setup setup_of(ConstBytes input);
std::vector<Step> steps_of(ConstBytes input);

/// Each family with each link and service that it has, a few times over with the rest at random.
std::vector<Setup> sample_setups(int times);

}  // namespace hcasim::fuzz
