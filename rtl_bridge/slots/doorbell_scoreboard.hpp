#pragma once

#include <deque>
#include <string>
#include <vector>

#include "firmware_if/formats/doorbell.hpp"

namespace hcasim::rtl {

/// Holds a block's doorbells against the model's, in order, and throws a Misbehaviour where they
/// differ. Only the fields that a kind of doorbell has are compared.
class DoorbellScoreboard {
 public:
  /// What the model makes of the write that the block is offered from this cycle on.
  void expect(const Doorbell& doorbell, uint64_t cycle);
  void check(const Doorbell& doorbell);
  void check_done() const;

 private:
  struct Expected {
    Doorbell doorbell;
    std::vector<uint8_t> wqe;
    uint64_t cycle;

    std::string title() const;
    /// Empty if there is none.
    std::string difference(const Doorbell& actual) const;
  };

  std::deque<Expected> expected_;
};

}  // namespace hcasim::rtl
