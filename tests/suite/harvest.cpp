#include "tests/suite/harvest.hpp"

#include <gtest/gtest.h>

#include "runner/batch/batch.hpp"

namespace hcasim::suite {
namespace {

using namespace runner;

constexpr Field kPosition = be32(0);
constexpr size_t kPositionSize = 4;

/// Lives in a run's own process, and hands what it saw to the parent as attachments.
class Collector : public Observer, public Listener {
 public:
  explicit Collector(const RunSetting& setting) : family_(*setting.profile.family) {
    setting.events.subscribe(*this, kEventKinds<CqeEvent, ReasonEvent>);
  }

  void on_event(const Event& event) override {
    if (const auto* failure = std::get_if<ReasonEvent>(&event.data)) {
      causes_ += static_cast<char>(failure->reason.cause);
      return;
    }
    const auto& written = std::get<CqeEvent>(event.data);
    std::array<uint8_t, kPositionSize> position{};
    kPosition.set(position, written.index);
    const ConstBytes cqe = family_.cqe.within(written.entry);
    cqes_.append(position.begin(), position.end()).append(cqe.begin(), cqe.end());
  }

  void finish(RunResult& result) override {
    result.attachments = {
        {"family", std::string(family_.name)}, {"cqes", cqes_}, {"causes", causes_}};
  }

 private:
  const Family& family_;
  std::string cqes_;
  std::string causes_;
};

Harvest unpack_harvest(const std::map<std::string, std::string>& attachments) {
  Harvest run{attachments.at("family") == "mlx4" ? &mlx4::family() : &mlx5::family()};
  for (const char cause : attachments.at("causes")) run.causes.push_back(static_cast<Cause>(cause));
  const std::string& packed = attachments.at("cqes");
  const std::vector<uint8_t> bytes(packed.begin(), packed.end());
  const size_t size = run.family->cqe.size;
  for (ConstBytes rest = bytes; !rest.empty(); rest = rest.subspan(kPositionSize + size)) {
    const ConstBytes cqe = rest.subspan(kPositionSize, size);
    run.cqes.push_back({kPosition.get<uint32_t>(rest), {cqe.begin(), cqe.end()}});
  }
  return run;
}

}  // namespace

std::vector<Harvest> harvest(const std::string& path, const std::vector<std::string>& adapters) {
  std::vector<Harvest> runs;
  const auto observe = [](const Job& /*job*/, const RunSetting& setting) {
    Observers observers;
    observers.push_back(std::make_unique<Collector>(setting));
    return observers;
  };
  const auto gather = [&](const Records& records) {
    for (const Record& record : records) {
      const auto& attachments = record.result.attachments;
      if (!attachments.empty()) runs.push_back(unpack_harvest(attachments));
    }
  };
  EXPECT_EQ(run_batch({.selection = {{HCASIM_SOURCE_DIR "/configs/scenarios/" + path}, adapters},
                       .extensions = {{.observe = observe, .end = gather}}}),
            kAllHeld);
  return runs;
}

}  // namespace hcasim::suite
