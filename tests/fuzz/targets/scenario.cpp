// The text of a scenario, or else of a profile or a list of faults, which must be read or be
// refused with its place.

#include <sys/mman.h>

#include "runner/config/profiles.hpp"
#include "runner/config/yaml.hpp"
#include "runner/faults/host_faults.hpp"
#include "runner/input_error.hpp"
#include "runner/scenario/loader.hpp"
#include "tests/fuzz/support/files.hpp"
#include "tests/fuzz/support/require.hpp"

namespace hcasim::fuzz {
namespace {

using namespace runner;
namespace fs = std::filesystem;

constexpr std::array<std::string_view, 3> kOtherForms{
    "\xef\xbb\xbf%YAML 1.2\r\n---\r\n"
    "vars: {size: 1.5 KiB, twice: [$size, $size], qp: &qp {type: IBV_QPT_UC, host: left}}\r\n"
    "sweep: {vars.size: [1, 0x2], steps.0.wait: [idle, 1e3us], pcie.lanes: [x4]}\r\n"
    "qps: {a: {<<: *qp, peer: b}, b: {<<: [*qp], host: \"right\", dgid: '::1'}}\r\n"
    "steps:\r\n- wait: 0\r\n- output: |\r\n    text\r\n- post_recv: {qp: a, length: $size}\r\n",
    "extends: ConnectX-3\nfirmware: 2.42.5000\npcie: {lanes: 4}\n",
    "- drop: {share: 1%, packet: [send_only], for: 1ms}\n- link_down: left\n"};

void read_as_scenario(const fs::path& file) {
  static const AdapterProfile adapter = load_profile({"connectx-5"});
  for (const ScenarioSource& source : ScenarioSource::read(file, {})) {
    const size_t last = source.points() - 1;
    for (const Setting& setting : source.point(last)) setting.value.show();
    const Scenario scenario = source.scenario(last);
    require(!scenario.hosts.empty() && !scenario.adapters.empty(), "a scenario can be run");
    Needs needs;
    declare(scenario.steps, needs);
    profile_for(scenario, adapter);
  }
}

void read_as_other(const fs::path& file) {
  const std::vector<Node> documents = read_yaml(file);
  if (!documents.empty() && documents.front().is(Node::Kind::list)) {
    for (const FaultSpec& fault : read_faults(documents.front())) {
      target_of(fault, {{"left"}, {"right"}});
    }
    return;
  }
  // An input must not open whatever file it names.
  const Node* base = documents.empty() ? nullptr : documents.front().find("extends");
  if (base == nullptr || base->text.find('/') == std::string::npos) load_profile({file});
}

}  // namespace

std::vector<Input> seeds() {
  std::vector<fs::path> files;
  for (const char* folder :
       {HCASIM_SOURCE_DIR "/configs/adapters", HCASIM_SOURCE_DIR "/configs/scenarios",
        HCASIM_SOURCE_DIR "/tests/runner/scenarios"}) {
    for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
      if (file.extension() == ".yaml") files.push_back(file);
    }
  }
  std::ranges::sort(files);
  std::vector<Input> inputs(files.size());
  std::ranges::transform(files, inputs.begin(), read_input);
  for (const std::string_view text : kOtherForms) inputs.emplace_back(text.begin(), text.end());
  return inputs;
}

void run(ConstBytes input) {
  static const std::string file = "/proc/self/fd/" + std::to_string(memfd_create("input", 0));
  write_input(file, input);
  try {
    const bool has_steps = !std::ranges::search(input, std::string_view("steps")).empty();
    has_steps ? read_as_scenario(file) : read_as_other(file);
  } catch (const InputError& error) {
    require(std::string_view(error.what()).starts_with(file + ":"), "a refusal names the file");
  }
}

}  // namespace hcasim::fuzz
