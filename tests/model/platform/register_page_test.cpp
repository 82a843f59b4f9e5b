// The table of BARs and registers in docs/reference/registers.md.

#include <fmt/core.h>

#include "firmware_if/formats/family.hpp"
#include "tests/generated_page.hpp"

namespace hcasim {
namespace {

std::string size_in_words(uint64_t size) {
  if (size % (1 << 20) == 0) return fmt::format("{} MiB", size >> 20);
  return size % 1024 == 0 ? fmt::format("{} KiB", size >> 10) : fmt::format("{} B", size);
}

std::string register_rows(const Family& family) {
  constexpr std::array kAccess{"read", "write", "read, write"};
  const PciLayout& layout = family.pci;
  std::vector<Register> registers{layout.vector_table, layout.pending_vectors, layout.doorbells};
  registers.insert(registers.end(), layout.registers.begin(), layout.registers.end());
  std::ranges::sort(registers, {}, &Register::offset);
  std::string rows;
  for (const Bar& bar : layout.bars) {
    std::string head =
        fmt::format("{} | {}: {}{}", family.name, bar.number, size_in_words(bar.size),
                    bar.prefetchable ? ", prefetchable" : "");
    for (const auto& [name, offset, size, access] : registers) {
      if (offset - bar.offset >= bar.size) continue;
      rows += fmt::format("| {} | `{:#x}` | {} | `{}` | {} |\n", std::exchange(head, "|"),
                          offset - bar.offset, size_in_words(size), name, kAccess.at(raw(access)));
    }
  }
  return rows;
}

TEST(RegisterPage, IsCurrent) {
  expect_current_page("registers.md", "RegisterPage",
                      {{"registers",
                        "| Family | BAR | Offset | Size | Register | Access |\n"
                        "| --- | --- | --- | --- | --- | --- |\n" +
                            register_rows(mlx4::family()) + register_rows(mlx5::family())}});
}

}  // namespace
}  // namespace hcasim
