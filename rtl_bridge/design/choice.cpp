#include "rtl_bridge/design/choice.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>

#include "rtl_bridge/errors.hpp"

namespace hcasim::rtl {
namespace {

constexpr std::array<std::string_view, 5> kSlotNames{"cqe_writer", "doorbell", "port", "send_queue",
                                                     "peer"};

/// The first is the default.
std::vector<std::string_view> shipped_for(Slot slot) {
  if (slot == Slot::port) return {"icrc_checker"};
  if (slot == Slot::peer) return {"roce_responder"};
  return {name_of(slot)};
}

bool is_file(std::string_view path) {
  std::error_code unreadable;
  return std::filesystem::is_regular_file(path, unreadable);
}

/// Takes the number from the start of `text`; 0 if there is none.
template <class Number>
Number take_number(std::string_view& text) {
  Number number{};
  text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
  return number;
}

double read_clock(std::string_view text) {
  std::string_view rest = text;
  double mhz = take_number<double>(rest);
  std::string unit;
  for (const unsigned char letter : rest) {
    if (letter != ' ') unit += static_cast<char>(std::tolower(letter));
  }
  if (unit == "ghz") mhz *= 1000;
  if ((unit.empty() || unit == "mhz" || unit == "ghz") && mhz >= 1 && mhz <= 100'000) return mhz;
  throw Refusal(fmt::format(
      "clock={}: give a frequency from 1MHz to 100GHz; clock_port= names the clock's port", text));
}

bool read_switch(std::string_view key, std::string_view value) {
  if (value != "on" && value != "off") throw Refusal(fmt::format("{}= is on or off", key));
  return value == "on";
}

uint64_t read_cycles(std::string_view key, std::string_view value) {
  const auto cycles = take_number<uint32_t>(value);
  if (cycles == 0 || !value.empty())
    throw Refusal(fmt::format("{}= needs a whole number above 0", key));
  return cycles;
}

/// What stands before and after the mark, which need not be there.
std::pair<std::string, std::string_view> split(std::string_view text, char mark) {
  const size_t at = std::min(text.find(mark), text.size());
  return {std::string(text.substr(0, at)), text.substr(std::min(at + 1, text.size()))};
}

Choice::Reset read_reset(std::string_view value) {
  const auto [port, level] = split(value, ':');
  if (!level.empty() && level != "high" && level != "low")
    throw Refusal("write reset_port=NAME:high or NAME:low, for the level that resets");
  return {port, level == "high"};
}

Choice::Tie read_tie(std::string_view value) {
  auto [port, digits] = split(value, ':');
  Choice::Tie tie{port};
  const int base = digits.starts_with("0x") ? 16 : 10;
  if (base == 16) digits.remove_prefix(2);
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), tie.value, base);
  if (port != value && (error != std::errc{} || end != digits.end()))
    throw Refusal("write tie=NAME:VALUE, with a value such as 1 or 0x1f, of up to 64 bits");
  return tie;
}

abi::PowerUp read_power_up(std::string_view value) {
  constexpr std::array<std::string_view, 3> kNames{"zeros", "ones", "random"};
  const auto* const known = std::ranges::find(kNames, value);
  if (known == kNames.end()) throw Refusal("power_up= is zeros, ones or random");
  return static_cast<abi::PowerUp>(known - kNames.begin());
}

/// Returns false if the key is about no port.
bool read_wiring(Choice& choice, std::string_view key, std::string_view value) {
  if (key == "clock_port") {
    const auto [port, frequency] = split(value, '@');
    if (port != value) {
      choice.other_clocks.push_back({port, read_clock(frequency)});
    } else if (choice.clock_port.empty()) {
      choice.clock_port = port;
    } else {
      choice.other_clocks.push_back({port});
    }
  } else if (key == "reset_port") {
    choice.resets.push_back(read_reset(value));
  } else if (key == "tie" && value == "others") {
    choice.ties_the_rest = true;
  } else if (key == "tie") {
    choice.ties.push_back(read_tie(value));
  } else {
    return false;
  }
  return true;
}

/// Returns false if the key is not a peer's.
bool read_peer_setting(Choice& choice, std::string_view key, const std::string& value) {
  if (key != "map" && key != "ip") return false;
  if (choice.slot != Slot::peer) throw Refusal(fmt::format("{}= is for the slot peer", key));
  in_addr address{};
  if (key == "map") {
    choice.map = value;
  } else if (inet_pton(AF_INET, value.c_str(), &address) == 1) {
    choice.ip = ntohl(address.s_addr);
  } else {
    throw Refusal(fmt::format("ip={}: give an IPv4 address, such as 10.0.0.99", value));
  }
  return true;
}

void read_setting(Choice& choice, std::string_view key, std::string_view value) {
  if (value.empty()) throw Refusal(fmt::format("{}= needs a value", key));
  if (read_wiring(choice, key, value) || read_peer_setting(choice, key, std::string(value))) return;
  if (key == "top") {
    choice.top = value;
  } else if (key == "clock") {
    choice.clock_mhz = read_clock(value);
  } else if (key == "host") {
    choice.hosts.emplace_back(value);
  } else if (key == "lockstep") {
    choice.lockstep = read_switch(key, value);
  } else if (key == "far_end") {
    if (choice.slot != Slot::port) throw Refusal("far_end= is for the slot port");
    choice.far_end = read_switch(key, value);
  } else if (key == "bench_socket") {
    choice.bench_socket = take_number<int>(value);
  } else if (key == "timing") {
    if (read_switch(key, value)) choice.build_options.emplace_back("--timing");
  } else if (key == "power_up") {
    choice.power_up = read_power_up(value);
  } else if (key == "stall_cycles") {
    choice.stall_cycles = read_cycles(key, value);
  } else if (key == "quiet_cycles") {
    choice.quiet_cycles = read_cycles(key, value);
  } else if (key == "reset_cycles") {
    choice.reset_cycles = read_cycles(key, value);
  } else {
    choice.build_options.push_back(fmt::format("-G{}={}", key, value));
  }
}

void read_item(Choice& choice, std::string_view item) {
  const std::vector<std::string_view> shipped = shipped_for(choice.slot);
  const size_t equals = item.find('=');
  if (std::ranges::count(shipped, item) != 0) {
    choice.shipped = item;
  } else if (is_file(item)) {
    choice.files.emplace_back(item);
  } else if (item == "roce_responder") {
    throw Refusal(
        "this block is a host of its own; write --rtl peer,host=NAME for the one that responds");
  } else if (item.starts_with("+define+") || item.starts_with("+incdir+")) {
    choice.build_options.emplace_back(item);
  } else if (item.starts_with('+')) {
    choice.plusargs.emplace_back(item);
  } else if (equals != std::string_view::npos) {
    read_setting(choice, item.substr(0, equals), item.substr(equals + 1));
  } else {
    throw Refusal(fmt::format("'{}' is neither a file nor a block that comes with hcasim ({})",
                              item, fmt::join(shipped, ", ")));
  }
}

}  // namespace

std::string_view name_of(Slot slot) { return kSlotNames[static_cast<size_t>(slot)]; }

Choice parse_choice(std::string_view text) {
  const std::string_view slot = text.substr(0, text.find_first_of("=,"));
  const auto* const known = std::ranges::find(kSlotNames, slot);
  if (known == kSlotNames.end()) {
    throw Refusal(fmt::format("there is no slot '{}'; write SLOT or SLOT=FILE, with one of {}",
                              slot, fmt::join(kSlotNames, ", ")));
  }
  Choice choice{
      .slot = static_cast<Slot>(known - kSlotNames.begin()), .clock_port = {}, .resets = {}};
  // A NIC has timers. Firmware waits for the other blocks at each command.
  if (choice.slot == Slot::port || choice.slot == Slot::peer) choice.quiet_cycles = 100'000;
  if (slot != text) {
    const std::string_view items = text.substr(slot.size() + 1);
    // A file's name may have a comma, and an empty one is likely an unset shell variable.
    if (items.empty() || is_file(items)) {
      read_item(choice, items);
    } else {
      for (size_t at = 0, end = 0; at <= items.size(); at = end + 1) {
        end = std::min(items.find(',', at), items.size());
        read_item(choice, items.substr(at, end - at));
      }
    }
  }

  if (choice.clock_port.empty()) choice.clock_port = Choice{}.clock_port;
  if (choice.resets.empty()) choice.resets = Choice{}.resets;
  if (!choice.shipped.empty() && !choice.files.empty()) {
    throw Refusal(fmt::format("give either {} or your own files", choice.shipped));
  }
  if (choice.shipped.empty() && choice.files.empty()) choice.shipped = shipped_for(choice.slot)[0];
  if (choice.ip && choice.hosts.size() > 1) throw Refusal("ip= is the address of one host");
  if (choice.prebuilt() && !(choice.top.empty() && choice.build_options.empty())) {
    throw Refusal(
        "the top module, parameters and options of a shared object were fixed when it was built");
  }
  return choice;
}

}  // namespace hcasim::rtl
