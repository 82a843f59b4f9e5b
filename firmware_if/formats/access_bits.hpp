#pragma once

#include "firmware_if/field_io.hpp"
#include "firmware_if/formats/contexts.hpp"

namespace hcasim {

/// Lays out rights as one bit each.
inline void access_bits(FieldIo& io, Access& access,
                        std::initializer_list<std::pair<Access, Field>> rights) {
  for (const auto& [right, field] : rights) {
    bool granted = !io.reading() && allows(access, right);
    io(field, granted);
    if (granted) access = access | right;
  }
}

}  // namespace hcasim
