#include <map>

#include "rtl_bridge/slots/doorbell_slot.hpp"
#include "rtl_bridge/stress/dice.hpp"
#include "rtl_bridge/stress/stress.hpp"

namespace hcasim::rtl {
namespace {

/// The pages of one kind begin and end at multiples of this.
constexpr uint64_t kPagesAlike = 128;

struct BarWrite {
  uint64_t address;
  size_t size;
};

/// Each doorbell in the first of each group of pages, by kind.
std::vector<std::vector<BarWrite>> find_doorbells(const Family& family) {
  const std::array<uint8_t, kWriteCombiningSize> zeros{};
  const uint64_t end = family.pci.bars.back().offset + family.pci.bars.back().size;
  std::map<Doorbell::Kind, std::vector<BarWrite>> found;
  for (uint64_t page = 0; page < end; page += kPagesAlike * kPageSize) {
    for (uint64_t address = page; address < page + kPageSize; address += 4) {
      for (const size_t bytes : {size_t{4}, size_t{8}, zeros.size()}) {
        const Doorbell doorbell = family.decode_doorbell(address, ConstBytes(zeros).first(bytes));
        if (doorbell.kind != Doorbell::Kind::none) found[doorbell.kind].push_back({address, bytes});
      }
    }
  }
  std::vector<std::vector<BarWrite>> kinds;
  kinds.reserve(found.size());
  for (auto& [kind, writes] : found) kinds.push_back(std::move(writes));
  return kinds;
}

BarWrite write_near(Dice& dice, BarWrite write) {
  // With the pages just outside the group.
  const std::array<uint64_t, 5> pages{0, kPagesAlike - 1, kPagesAlike, ~uint64_t{0},
                                      dice.below(kPagesAlike)};
  write.address += pages.at(dice.below(pages.size())) * kPageSize;
  if (write.size == kWriteCombiningSize)
    write.size *= dice.between(1, Doorbells::kMaxWrite / kWriteCombiningSize);
  if (dice.one_in(3)) write.address ^= uint64_t{1} << dice.below(dice.one_in(3) ? 64 : 26);
  if (dice.one_in(4)) write.size = dice.between(1, dice.flip() ? 16 : Doorbells::kMaxWrite);
  return write;
}

struct Unheard final : DoorbellOutputs {
  void ring(const Doorbell& /*doorbell*/) override {}
  void ready() override { scheduler.stop(); }

  Scheduler scheduler;
};

}  // namespace

uint64_t stress_doorbell(const Placement& placement, const AdapterProfile& profile, Jobs jobs) {
  Dice dice(placement.stimulus.seed);
  Unheard outputs;
  DoorbellSlot slot(placement, outputs.scheduler, profile, outputs);
  const auto settle = [&] {
    while (!slot.flush()) outputs.scheduler.run();
  };
  const auto kinds = find_doorbells(*profile.family);
  for (; jobs.remain() && !slot.halted(); jobs.count_one()) {
    const std::vector<BarWrite>& kind = kinds[dice.below(kinds.size())];
    const auto [address, size] = write_near(dice, kind[dice.below(kind.size())]);
    std::vector<uint8_t> data(size);
    dice.fill(data);
    if (profile.family->decode_doorbell(address, data).kind == Doorbell::Kind::blueflame &&
        !slot.ports().has(Feature::blueflame))
      data.resize(DoorbellPorts::kLanes);
    while (!slot.accept(address, data)) outputs.scheduler.run();
    if (dice.one_in(20)) settle();
  }
  settle();
  slot.finish();
  return slot.cycles();
}

}  // namespace hcasim::rtl
