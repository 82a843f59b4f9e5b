// Calls of the C interface for benches, in any order and with any arguments, on a live run.

#include <array>
#include <string_view>

#include "rtl_bridge/bench/hcasim_bench.h"
#include "tests/fuzz/support/require.hpp"
#include "tests/fuzz/target.hpp"

namespace hcasim::fuzz {
namespace {

enum Call : uint8_t { kStep, kSkip, kReceive, kRead, kSet, kSend, kEcho, kClose, kCalls };
/// A call, two operands, and a byte that is 0xff for a wrong handle.
constexpr size_t kCallBytes = 4;
constexpr size_t kMostCalls = 2000;

constexpr std::array kSlots{"port", "port,lockstep=off", "doorbell", "cqe_writer"};
constexpr auto kChannels = std::to_array<const char*>(
    {"", "tx_out", "rx_out", "db", "cfg", "dma", "evt", "tx_in", "bar", "cpl", "none", nullptr});
constexpr auto kFields = std::to_array<const char*>(
    {"tuser", "kind", "number", "tdest", "entries", "bresp", "cq", "overrun", "", nullptr});

template <class Array>
auto pick(const Array& array, uint8_t choice) {
  return array[choice % array.size()];
}

class Caller {
 public:
  explicit Caller(uint8_t slot)
      : bench_(hcasim_open(pick(kSlots, slot),
                           "--adapter connectx-5 \"" HCASIM_SOURCE_DIR
                           "/configs/scenarios/examples/vlan_completion.yaml\"")) {
    require(bench_ > 0, hcasim_message());
  }

  void call(ConstBytes bytes) {
    const int bench = bytes[3] == 0xff ? bench_ + 1 : bench_;
    const int result = dispatch(bench, bytes[0] % kCalls, bytes[1], bytes[2]);
    const std::string_view message = hcasim_message();
    require(result >= HCASIM_ERROR, "a result is an error or a value");
    require(result != HCASIM_ERROR || message.starts_with("hcasim_"), "an error names its call");
    require(message.find("CRASH") == std::string_view::npos &&
                message.find("without a verdict") == std::string_view::npos,
            "nothing that a bench sends crashes the model");
  }

  void close() { call(std::array<uint8_t, kCallBytes>{kClose}); }

 private:
  int dispatch(int bench, uint8_t call, uint8_t first, uint8_t second) {
    unsigned long long value = 0;
    switch (call) {
      case kStep: return hcasim_step(bench, (now_ += 1000 * first) - (second == 0xff), second & 1);
      case kSkip: hcasim_next_time(bench, &now_); return hcasim_step(bench, now_, 1);
      case kReceive: return hcasim_receive(bench, pick(kChannels, first));
      case kRead:
        hcasim_field(bench, static_cast<int8_t>(first));
        hcasim_get(bench, pick(kFields, first), &value);
        return hcasim_data(bench, data_.data(), 64 * second);
      case kSet:
        return hcasim_set(bench, pick(kChannels, first), pick(kFields, first / 16),
                          uint64_t{second % 16U} << second / 16 * 4);
      case kSend:
        data_[second] ^= first;
        return hcasim_send(bench, pick(kChannels, first), data_.data(), second * second / 4 - 1);
      case kEcho: return echo(bench);
      default: return hcasim_close(bench);
    }
  }

  /// Passes a frame as it is, so that a run can get far.
  int echo(int bench) {
    if (hcasim_receive(bench, "") != 1) return 0;
    const char* channel = hcasim_channel(bench)[0] == 't' ? "tx_out" : "rx_out";
    const int size = hcasim_data(bench, data_.data(), data_.size());
    return hcasim_send(bench, channel, data_.data(), size);
  }

  int bench_;
  unsigned long long now_ = 0;
  std::array<uint8_t, HCASIM_MOST_BYTES> data_{};
};

}  // namespace

std::vector<Input> seeds() {
  const auto seed = [](uint8_t slot, const Input& answer) {
    Input input{slot};
    for (int round = 0; round < 12; ++round) {
      input.insert(input.end(), {kSkip, 0, 0, 0, kStep, 20, 1, 0});
      input.insert(input.end(), answer.begin(), answer.end());
    }
    return input;
  };
  return {seed(0, {kEcho, 0, 0, 0}),
          seed(1, {kReceive, 0, 0, 0, kRead, 0, 9, 0, kSend, 1, 20, 0, kStep, 4, 0, 0}),
          seed(2, {kReceive, 0, 0, 0, kRead, 0, 4, 0, kSet, 27, 2, 0, kSend, 3, 2, 0}),
          seed(3, {kReceive, 0, 0, 0, kRead, 6, 1, 0, kSend, 4, 2, 0, kSend, 5, 16, 0})};
}

void run(ConstBytes input) {
  if (input.empty()) return;
  Caller caller(input[0]);
  input = input.subspan(1);
  for (size_t call = 0; call < std::min(input.size() / kCallBytes, kMostCalls); ++call)
    caller.call(input.subspan(call * kCallBytes, kCallBytes));
  caller.close();
}

}  // namespace hcasim::fuzz
