#include "runner/config/scalars.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "runner/config/choices.hpp"

namespace hcasim::runner {
namespace {

struct Unit {
  std::string_view name;
  uint64_t factor;
};

constexpr std::array<Unit, 1> kNoUnit{{{"", 1}}};
constexpr std::array<Unit, 9> kSizeUnits{{{"GiB", 1 << 30},
                                          {"MiB", 1 << 20},
                                          {"KiB", 1 << 10},
                                          {"", 1},
                                          {"B", 1},
                                          {"bytes", 1},
                                          {"K", 1 << 10},
                                          {"M", 1 << 20},
                                          {"G", 1 << 30}}};
constexpr std::array<Unit, 7> kTimeUnits{{{"s", kSecond},
                                          {"ms", kMillisecond},
                                          {"us", kMicrosecond},
                                          {"ns", kNanosecond},
                                          {"ps", 1},
                                          {"\u00b5s", kMicrosecond},
                                          {"\u03bcs", kMicrosecond}}};

struct Quantity {
  /// Holds every 64-bit integer exactly.
  long double number;
  /// Folded.
  std::string unit;
};

[[noreturn]] void refuse_as_not(const Node& node, std::string_view wanted) {
  node.refuse(fmt::format("expected {}, not '{}'", wanted, node.text));
}

int base_of(std::string_view text) {
  if (text.starts_with("0x")) return 16;
  if (text.starts_with("0o")) return 8;
  return text.starts_with("0b") && text.size() > 2 ? 2 : 10;
}

Quantity read_quantity(const Node& node, std::string_view wanted) {
  std::string text = node.scalar(wanted);
  std::erase(text, '_');
  if (text.starts_with('+')) text.erase(0, 1);
  if (text.starts_with('-')) node.refuse(fmt::format("{} is negative", node.text));
  if (text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9') {
    node.refuse(fmt::format(
        "'{}' is ambiguous: it could be octal. Drop the leading zero, or write 0x or 0o", text));
  }
  const char* const end = text.data() + text.size();
  long double number = 0;
  std::from_chars_result parsed{};
  if (const int base = base_of(fold_name(text)); base == 10) {
    parsed = std::from_chars(text.data(), end, number);
  } else {
    uint64_t whole = 0;
    parsed = std::from_chars(text.data() + 2, end, whole, base);
    number = whole;
  }
  if (parsed.ec == std::errc::result_out_of_range) node.refuse(node.text + " is too large");
  if (parsed.ec != std::errc() || !std::isfinite(number)) refuse_as_not(node, wanted);
  std::string unit = fold_name({parsed.ptr, end});
  if (unit.starts_with('_')) unit.erase(0, 1);
  return {number, unit};
}

uint64_t scale(const Node& node, const Quantity& quantity, std::span<const Unit> units,
               std::string_view wanted) {
  const auto unit = std::ranges::find_if(
      units, [&](const Unit& known) { return same_name(known.name, quantity.unit); });
  if (unit == units.end()) refuse_as_not(node, wanted);
  const long double exact = quantity.number * unit->factor;
  const long double whole = std::round(exact);
  if (whole >= 0x1p64L) node.refuse(node.text + " is too large");
  if (std::abs(exact - whole) > 1e-3L) refuse_as_not(node, wanted);
  return static_cast<uint64_t>(whole);
}

}  // namespace

bool read_flag(const Node& node) {
  const std::string text = fold_name(node.scalar("true or false"));
  if (text == "true" || text == "yes" || text == "on" || text == "1") return true;
  if (text == "false" || text == "no" || text == "off" || text == "0") return false;
  refuse_as_not(node, "true or false");
}

uint64_t read_integer(const Node& node) {
  constexpr std::string_view kWanted = "a whole number";
  return scale(node, read_quantity(node, kWanted), kNoUnit, kWanted);
}

uint64_t read_size(const Node& node) {
  constexpr std::string_view kWanted = "a number of bytes, such as 64 or 4KiB";
  const Quantity size = read_quantity(node, kWanted);
  if (size.unit == "kb" || size.unit == "mb" || size.unit == "gb") {
    node.refuse(fmt::format(
        "'{}' is ambiguous: it could count in 1000s or 1024s. Write KiB, MiB or GiB, or bytes",
        node.text));
  }
  return scale(node, size, kSizeUnits, kWanted);
}

Time read_duration(const Node& node) {
  constexpr std::string_view kWanted = "a time with its unit (ps, ns, us, ms or s), such as 10us";
  const Quantity time = read_quantity(node, kWanted);
  return time.number == 0 && time.unit.empty() ? 0 : scale(node, time, kTimeUnits, kWanted);
}

double read_real(const Node& node) {
  const auto [number, unit] = read_quantity(node, "a number");
  if (!unit.empty() && unit != "%") refuse_as_not(node, "a number");
  return static_cast<double>(unit.empty() ? number : number / 100);
}

std::string show_size(uint64_t bytes) {
  const Unit& unit = *std::ranges::find_if(kSizeUnits, [&](const Unit& known) {
    return known.factor == 1 || (bytes >= known.factor && bytes % known.factor == 0);
  });
  return fmt::format("{}{}", bytes / unit.factor, unit.name);
}

std::string show_duration(Time time) {
  if (time == 0) return "0";
  const Unit& unit =
      *std::ranges::find_if(kTimeUnits, [&](const Unit& known) { return time >= known.factor; });
  return fmt::format("{:.6g}{}", static_cast<double>(time) / unit.factor, unit.name);
}

}  // namespace hcasim::runner
