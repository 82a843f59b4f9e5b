#include "tests/fuzz/support/adapter/script.hpp"

#include <random>
#include <ranges>

#include "firmware_if/field_io.hpp"

namespace hcasim::fuzz {
namespace {

constexpr std::array<uint8_t, 4> kMark{'S', 'T', 'E', 'P'};
constexpr size_t kMostSteps = 200;
using SetupBytes = std::array<uint8_t, 4>;
using StepHead = std::array<uint8_t, 8>;

void setup_layout(FieldIo& io, Setup& setup) {
  io({0, 1}, setup.mlx5);
  io({1, 1}, setup.link);
  io({2, 3}, setup.service);
  io({5, 1}, setup.queue_checks);
  io({6, 1}, setup.watch_dma);
  io({7, 1}, setup.fragmented_memory);
  io({8, 1}, setup.shared_receives);
  io({9, 1}, setup.signed_wqes);
  io({10, 1}, setup.scatter_to_cqe);
  io({11, 1}, setup.small_cq);
  io({12, 1}, setup.large_mtu);
  io({13, 2}, setup.compression);
  io({15, 2}, setup.address_kind);
}

void step_layout(FieldIo& io, Step& step) {
  io(be8(3), step.kind);
  io(be32(4), step.operand);
}

bool has_service(const Setup& setup) {
  if (setup.service == Service::raw) return setup.link == LinkType::ethernet;
  return setup.service == Service::dc ? setup.mlx5 : setup.service < Service::dc;
}

/// Clears what does not go with the family or the service.
Setup consistent(Setup setup) {
  if (!has_service(setup)) setup.service = Service::rc;
  const bool frames = setup.service == Service::raw;
  const bool needs_srq = setup.service == Service::xrc || setup.service == Service::dc;
  setup.shared_receives = needs_srq || (setup.shared_receives && !frames);
  setup.signed_wqes &= setup.mlx5;
  setup.scatter_to_cqe &= setup.mlx5;
  if (setup.link == LinkType::ethernet && !setup.mlx5) setup.address_kind %= 2;
  return setup;
}

template <class Array>
Array padded_start(ConstBytes bytes) {
  Array start{};
  std::ranges::copy(bytes | std::views::take(start.size()), start.begin());
  return start;
}

}  // namespace

Script::Script(const Setup& setup) : input_(sizeof(SetupBytes)) {
  pack(setup_layout, setup, input_);
}

Script& Script::add(const Step& step) {
  StepHead head{};
  pack(step_layout, step, head);
  for (const ConstBytes part : {ConstBytes(kMark), ConstBytes(head), step.bytes})
    input_.insert(input_.end(), part.begin(), part.end());
  return *this;
}

Setup setup_of(ConstBytes input) {
  Setup setup;
  unpack(setup_layout, padded_start<SetupBytes>(input), setup);
  return consistent(setup);
}

std::vector<Step> steps_of(ConstBytes input) {
  const auto to_mark = [](ConstBytes bytes) {
    const void* mark = memmem(bytes.data(), bytes.size(), kMark.data(), kMark.size());
    return mark != nullptr ? bytes.first(static_cast<const uint8_t*>(mark) - bytes.data()) : bytes;
  };
  std::vector<Step> steps;
  if (input.empty()) return steps;
  for (size_t at = to_mark(input).size(); at < input.size() && steps.size() < kMostSteps;) {
    const ConstBytes bytes = to_mark(input.subspan(at + kMark.size()));
    Step& step = steps.emplace_back();
    unpack(step_layout, padded_start<StepHead>(bytes), step);
    step.bytes = bytes.subspan(std::min(bytes.size(), sizeof(StepHead)));
    at += kMark.size() + bytes.size();
  }
  return steps;
}

std::vector<Setup> sample_setups(int times) {
  std::mt19937 random(1);
  std::vector<Setup> setups;
  for (; times > 0; --times) {
    for (uint32_t combination = 0; combination < 32; ++combination) {
      SetupBytes bytes{};
      be32(0).set(bytes, combination << 27 | random() >> 5);
      Setup setup;
      unpack(setup_layout, bytes, setup);
      if (has_service(setup)) setups.push_back(consistent(setup));
    }
  }
  return setups;
}

}  // namespace hcasim::fuzz
