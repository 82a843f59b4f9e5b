#pragma once

#include <optional>
#include <vector>

#include "firmware_if/formats/contexts.hpp"

namespace hcasim {

/// The memory behind an indirect key: these parts of other keys in a row, `repeat` times over.
struct KeyList {
  struct Part {
    uint32_t key = 0;
    uint64_t address = 0;
    uint64_t length = 0;
    /// Added to the address in each round.
    uint32_t stride = 0;
  };

  std::vector<Part> parts;
  uint32_t repeat = 1;
};

/// What `configure_key` changes. The rest of the key stays as it is.
struct KeyChange {
  uint32_t key = 0;
  bool must_be_free = false;
  std::optional<bool> free;
  std::optional<uint8_t> tag;
  std::optional<uint64_t> start;
  std::optional<uint64_t> length;
  Access granted = Access::local_read;
  Access revoked = Access::local_read;
  /// The room that `list` takes in the key; 0 if there is no new list.
  uint32_t list_entries = 0;
  KeyList list;
};

}  // namespace hcasim
