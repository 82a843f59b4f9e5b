#include "rtl_bridge/slots/mismatch.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hcasim::rtl {
namespace {

constexpr size_t kRowBytes = 32;

std::string row_of(ConstBytes bytes, size_t start) {
  std::string text;
  for (size_t at = start; at < std::min(start + kRowBytes, bytes.size()); ++at) {
    text += fmt::format("{}{:02x}", at % 4 == 0 ? " " : "", bytes[at]);
  }
  return text;
}

}  // namespace

std::string both_values(std::string_view field, uint64_t model, uint64_t block) {
  return fmt::format("{}: model {:#x}, block {:#x}", field, model, block);
}

std::string first_difference(ConstBytes model, ConstBytes block) {
  if (model.size() != block.size()) return both_values("length", model.size(), block.size());
  const auto [ours, theirs] = std::ranges::mismatch(model, block);
  if (ours == model.end()) return "";
  return both_values(fmt::format("byte {}", ours - model.begin()), *ours, *theirs);
}

std::string both_dumps(ConstBytes model, ConstBytes block) {
  std::string text;
  for (size_t start = 0; start < std::max(model.size(), block.size()); start += kRowBytes) {
    text += fmt::format("\nmodel {:02x}:{}\nblock {:02x}:{}", start, row_of(model, start), start,
                        row_of(block, start));
  }
  return text;
}

}  // namespace hcasim::rtl
