// What a golden trace leaves out can change unnoticed. These tests look for such things.

#include <fmt/format.h>

#include "model/wire/frame.hpp"
#include "runner/batch/isolate.hpp"
#include "runner/config/profiles.hpp"
#include "runner/config/yaml.hpp"
#include "runner/input_error.hpp"
#include "runner/scenario/loader.hpp"
#include "runner/trace/recording.hpp"
#include "tests/trace/fixture.hpp"

namespace hcasim::runner {
namespace {

std::vector<std::string> values_for(const Type& type) {
  std::vector<std::string> values;
  switch (type.kind) {
    case Type::Kind::flag: return {"true", "false"};
    case Type::Kind::integer:
    case Type::Kind::size: return {"0", "1", "3", "40"};
    case Type::Kind::duration: return {"0", "1us"};
    case Type::Kind::real: return {"0.5"};
    case Type::Kind::text: return {"other", "10.0.0.9"};
    case Type::Kind::name: return {"a", "b", "here", "there", "left", "right"};
    case Type::Kind::choice:
    case Type::Kind::choice_set:
      for (const Choice& choice : type.choices->all) values.emplace_back(choice.name);
      return values;
    default: return {};
  }
}

/// Adds assignments for `--set`: several for each key that this map has or could have.
void find_changes(const Table& table, const Node& map, const std::string& path,
                  std::vector<std::string>& changes) {
  for (const Key& key : table.keys) {
    const Node* stated = map.find(key.name);
    // Software's own data is no concern of a trace, and expectations change nothing.
    if ((table.one_key && stated == nullptr) || key.name == "data" || key.name == "poll") continue;
    const std::string at = path + std::string(key.name);
    for (const std::string& value : values_for(key.type)) changes.push_back(at + '=' + value);
    if (key.type.table == nullptr) continue;
    if (!key.is_list && key.type.kind == Type::Kind::record) {
      if (key.name != "profile")
        find_changes(key.type.table(), stated ? *stated : Node{}, at + '.', changes);
      continue;
    }
    for (size_t i = 0; stated != nullptr && i < stated->items.size(); ++i) {
      const Node& item = stated->items[i];
      find_changes(key.type.table(), item,
                   fmt::format("{}.{}.", at, key.is_list ? std::to_string(i) : item.key), changes);
    }
  }
}

/// All the buffers of the scenario that this process runs.
std::string_view buffer_memory() {
  constexpr uintptr_t kStart = 0x3000'0000'0000;
  std::istringstream maps(contents_of("/proc/self/maps"));
  uintptr_t end = kStart;
  for (std::string line; std::getline(maps, line);) {
    size_t dash = 0;
    if (std::stoull(line, &dash, 16) == end) end = std::stoull(line.substr(dash + 1), nullptr, 16);
  }
  return {reinterpret_cast<const char*>(kStart), end - kStart};
}

/// Attaches a digest of a run's effects, and of its golden trace in each format.
class EffectWatcher : public Observer {
 public:
  explicit EffectWatcher(const RunSetting& setting)
      : subject_{"", "", *setting.profile.family, setting.scenario.link, setting.names},
        recording_({.pcap = file("pcap")}, subject_, setting.events) {
    recording_.add<TraceWriter>(file("1"), subject_,
                                TraceDetail{LineKinds("-dma,-rx,-command,-payload"), 0, 1});
    recording_.add<TraceWriter>(file("2"), subject_, TraceDetail{LineKinds("-dma,-rx,-command")});
  }

  void start(Testbed& /*testbed*/) override { before_ = buffer_memory(); }

  void finish(RunResult& result) override {
    recording_.finish();
    std::string effects = take("pcap");
    const std::string_view after = buffer_memory();
    for (size_t at = 0; at < before_.size(); ++at) {
      if (after[at] != before_[at]) effects += fmt::format("{}{}", at, after[at]);
    }
    result.attachments["effects"] = std::to_string(digest_of(effects));
    for (const char* format : {"1", "2"})
      result.attachments[format] = std::to_string(digest_of(take(format)));
  }

 private:
  static std::string file(std::string_view role) { return fmt::format("{}.{}", getpid(), role); }
  static std::string take(std::string_view role) {
    const std::string contents = contents_of(file(role));
    std::filesystem::remove(file(role));
    return contents;
  }

  Subject subject_;
  Recording recording_;
  std::string before_;
};

RunResult run_changed(const std::string& file, const std::string& change) {
  try {
    const Scenario scenario = ScenarioSource::read(file, {Setting::parse(change)})[0].scenario(0);
    return execute(scenario, profile_for(scenario, load_profile(scenario.adapters[0])),
                   {[](const RunSetting& setting) {
                     Observers observers;
                     observers.push_back(std::make_unique<EffectWatcher>(setting));
                     return observers;
                   }});
  } catch (const InputError&) {
    return {Verdict::bad_input};
  }
}

class TraceCoverage : public TraceFixture, public testing::WithParamInterface<const char*> {};

TEST_P(TraceCoverage, TheTraceDiffersWheneverAKeyChangesTheCaptureOrMemory) {
  const std::string file = fmt::format(HCASIM_SOURCE_DIR "/tests/trace/keys/{}.yaml", GetParam());
  ASSERT_EQ(hcasim("run " + file).status, 0);
  std::vector<std::string> changes{"seed=1"};
  find_changes(scenario_keys(), read_yaml(file).front(), "", changes);

  struct FirstRun {
    std::string change;
    std::string effects;
  };
  std::map<std::string, FirstRun> by_trace;
  std::map<std::string, std::vector<std::string>> unnoticed;
  std::set<std::string> distinct;
  isolate(
      changes.size(), {},
      [&](size_t index, const RunHooks&) { return run_changed(file, changes[index]); },
      [&](size_t index, Outcome outcome) {
        const Verdict verdict = outcome.result.verdict;
        auto& digests = outcome.result.attachments;
        if (verdict == Verdict::bad_input) return;
        ASSERT_LE(verdict, Verdict::failed) << changes[index] << outcome.result.message;
        const std::string& effects = *distinct.insert(digests["effects"]).first;
        for (const char* format : {"1", "2"}) {
          const FirstRun& twin =
              by_trace.try_emplace(digests[format], FirstRun{changes[index], effects})
                  .first->second;
          if (twin.effects != effects)
            unnoticed[format].push_back(changes[index] + " and " + twin.change);
        }
      });
  EXPECT_THAT(unnoticed["2"], testing::IsEmpty());
  EXPECT_THAT(unnoticed["1"], testing::Not(testing::IsEmpty()))
      << "the test cannot tell the formats apart";
  EXPECT_GT(distinct.size(), 40);
  RecordProperty("changes", changes.size());
  RecordProperty("effects", distinct.size());
}

INSTANTIATE_TEST_SUITE_P(Scenarios, TraceCoverage,
                         testing::Values("connected", "datagram", "window"),
                         [](const auto& each) { return each.param; });

/// Flips each bit of the packet's frame that some field stands for, and returns their number.
int expect_each_bit_to_show(EventText& text, const Packet& packet) {
  std::vector<uint8_t> frame;
  encode_frame(packet, frame);
  const auto line_of = [&](const Packet& shown) {
    return std::string(text.line({0, 0, PacketEvent{true, &shown}}));
  };
  const std::string line = line_of(packet);
  int flipped = 0;
  for (size_t bit = 0; bit < 8 * frame.size(); ++bit) {
    std::vector<uint8_t> other = frame;
    other[bit / 8] ^= 1 << bit % 8;
    const PacketPtr changed = decode_frame(packet.route.link, other);
    if (!changed) continue;
    changed->corrupt = false;
    encode_frame(*changed, other);
    if (other == frame) continue;
    EXPECT_NE(line_of(*changed), line) << "byte " << bit / 8 << ", bit " << bit % 8;
    ++flipped;
  }
  return flipped;
}

TEST(HeaderCoverage, EveryFieldOfEveryHeaderIsInThePacketsLine) {
  Names names;
  names.add_host("host");
  EventText text({"", "", mlx5::family(), LinkType::ethernet, names});
  Gid mapped_ipv4{};
  mapped_ipv4[kIpv4InGid - 2] = mapped_ipv4[kIpv4InGid - 1] = 0xff;
  for (const Route& route :
       std::vector<Route>{{},
                          {.network = Network::grh},
                          {.link = LinkType::ethernet, .network = Network::grh, .vlan_tag = 5},
                          {.link = LinkType::ethernet,
                           .network = Network::ipv4,
                           .sgid = mapped_ipv4,
                           .dgid = mapped_ipv4},
                          {.link = LinkType::ethernet, .network = Network::ipv6}}) {
    for (const Service service : {Service::rc, Service::ud, Service::xrc, Service::dc}) {
      for (size_t type = 0; type < kPacketTraits.size(); ++type) {
        if (kPacketTraits[type].name.empty() || type == raw(PacketType::cnp)) continue;
        const PacketPtr packet = make_packet(route, 4);
        std::ranges::fill(packet->payload, 0);
        packet->transport = {.service = service, .type = static_cast<PacketType>(type)};
        ASSERT_GT(expect_each_bit_to_show(text, *packet), 100);
        ASSERT_FALSE(HasFailure());
      }
    }
  }
}

}  // namespace
}  // namespace hcasim::runner
