#include "runner/output/fst_check.hpp"

#include <endian.h>
#include <fmt/core.h>

#include <fstream>

#include "runner/input_error.hpp"

namespace hcasim::runner {
namespace {

/// FST_BL_HIER_LZ4 and FST_BL_HIER_LZ4DUO of fstapi.h. The hierarchy is the block written last.
bool is_hierarchy(int type) { return type == 6 || type == 7; }

}  // namespace

void check_waves_are_whole(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary | std::ios::ate);
  // A block is a byte for its type, then a big-endian length that counts itself and the contents.
  for (uint64_t left = stream.tellg(); stream.seekg(-static_cast<int64_t>(left), std::ios::end);) {
    const int type = stream.get();
    uint64_t length = 0;
    stream.read(reinterpret_cast<char*>(&length), sizeof length);
    length = be64toh(length);
    if (!stream || length < sizeof length || length >= left) break;
    left -= 1 + length;
    if (left == 0 && is_hierarchy(type)) return;
  }
  throw InputError(
      fmt::format("{}: cannot write the waves in full; is the disk full?", file.string()));
}

}  // namespace hcasim::runner
