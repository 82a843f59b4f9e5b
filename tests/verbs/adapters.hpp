#pragma once

#include <gtest/gtest.h>

#include <string>

namespace hcasim {

/// One adapter of each family, as the parameter of a test.
inline const auto kAdapters = testing::Values("connectx-3", "connectx-5");

inline std::string adapter_name(const testing::TestParamInfo<const char*>& adapter) {
  return std::string("connectx_") + std::string_view(adapter.param).back();
}

}  // namespace hcasim
