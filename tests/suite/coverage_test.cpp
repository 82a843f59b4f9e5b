// Runs the shipped suite, and holds the CQEs that it produced against the providers' own lists.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "tests/generated_page.hpp"
#include "tests/suite/harvest.hpp"

namespace hcasim::suite {
namespace {

enum class List : uint8_t { request, kind, syndrome };
using Seen = std::set<std::pair<List, uint64_t>>;

/// Why the suite has no such CQE, by the name that the headers give it after their prefix.
// clang-format off
const std::map<std::string, std::string_view> kHoles{
  {"CONFIG_CMD", "neither provider posts it"},
  {"FMR", "only the kernel's own users post it"},
  {"mlx5 LOCAL_INVAL", "libmlx5 invalidates with `UMR`"},
  {"LSO", "segmentation offload is not modelled"},
  {"TSO", "only Linux's own driver offers it; the vm tests use it"},
  {"SET_PSV", "signature offload is not modelled"},
  {"SIG_ERR", "signature offload is not modelled"},
  {"TAG_MATCHING", "tag matching is not modelled"},
  {"NO_PACKET", "tag matching is not modelled"},
  {"FLOW_TBL_ACCESS", "software steering is not modelled"},
  {"MMO", "memory copy offload is not modelled"},
  {"INVALID", "software marks empty entries with it"},
};

const std::map<Cause, std::string_view> kCausesOutOfReach{
  {Cause::read_too_long, "All hosts of a scenario have one profile, so the requester refuses such a READ first"},
  {Cause::frame_too_long, "All ports of a scenario have one MTU, so the sender refuses such a frame first"},
  {Cause::fabric_deadlock, "Routes in a tree go up and then down, so no buffers wait for each other in a circle"},
};
// clang-format on

std::string contents(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

/// The enumerators of a provider's header that start with `prefix`, from the enum that holds
/// `prefix + member`. They are returned without the prefix.
std::map<std::string, uint64_t> enumerators(const Family& family, const std::string& prefix,
                                            const std::string& member) {
  const std::string header = contents(fmt::format(HCASIM_PROVIDER_HEADERS "/{}dv.h", family.name));
  const size_t start = header.rfind('{', header.find(prefix + member));
  std::istringstream body(header.substr(start, header.find('}', start) - start));
  std::map<std::string, uint64_t> found;
  for (std::string name, equals, value; body >> name;) {
    if (name.starts_with(prefix) && body >> equals >> value) {
      found[name.substr(prefix.size())] = std::stoull(value, nullptr, 0);
    }
  }
  EXPECT_TRUE(found.contains(member)) << prefix << member;
  return found;
}

/// Both headers' names for one list; mlx4's come first.
std::array<std::map<std::string, uint64_t>, 2> names_in(List list) {
  const Family& four = mlx4::family();
  const Family& five = mlx5::family();
  if (list == List::request) {
    return {enumerators(four, "MLX4_OPCODE_", "NOP"), enumerators(five, "MLX5_OPCODE_", "NOP")};
  }
  if (list == List::syndrome) {
    return {enumerators(four, "MLX4_CQE_SYNDROME_", "WR_FLUSH_ERR"),
            enumerators(five, "MLX5_CQE_SYNDROME_", "WR_FLUSH_ERR")};
  }
  auto kinds = enumerators(four, "MLX4_RECV_OPCODE_", "SEND");
  kinds.merge(enumerators(four, "MLX4_CQE_OPCODE_", "ERROR"));
  auto opcodes = enumerators(five, "MLX5_CQE_", "RESP_SEND");
  opcodes.erase("OWNER_MASK");
  return {kinds, opcodes};
}

/// A request's opcode counts only if it succeeded.
void classify(const Family& family, ConstBytes cqe, Seen& seen) {
  const auto field = [&](std::string_view name) { return family.cqe.find(name)->get(cqe); };
  const uint64_t opcode = field("opcode");
  const bool is_mlx5 = &family == &mlx5::family();
  const bool failed = is_mlx5 ? opcode == 13 || opcode == 14 : opcode == 0x1e;
  if (failed) seen.emplace(List::syndrome, field("syndrome"));
  if (is_mlx5) {
    // The entries of a compressed block have no opcode of their own.
    if (field("format") == 3) return;
    seen.emplace(List::kind, opcode);
    if (opcode == 0) seen.emplace(List::request, field("wqe_opcode"));
  } else {
    seen.emplace(field("is_send") != 0 && !failed ? List::request : List::kind, opcode);
  }
}

std::string cell(const std::string& family, const std::string& name, uint64_t value, bool seen) {
  auto hole = kHoles.find(family + " " + name);
  if (hole == kHoles.end()) hole = kHoles.find(name);
  const bool excused = hole != kHoles.end();
  EXPECT_NE(seen, excused) << family << " " << name
                           << (seen ? " is produced, but listed as a hole"
                                    : " is produced by no scenario, and not listed as a hole");
  return excused ? fmt::format("{:#04x} **no**: {}", value, hole->second)
                 : fmt::format("{:#04x} yes", value);
}

std::string matrix(List list, const std::array<Seen, 2>& seen) {
  const auto names = names_in(list);
  std::map<std::pair<uint64_t, std::string>, std::array<std::string, 2>> rows;
  for (const size_t side : {0, 1}) {
    for (const auto& [name, value] : names[side]) {
      rows[{value, name}][side] =
          cell(side == 0 ? "mlx4" : "mlx5", name, value, seen[side].contains({list, value}));
    }
  }
  std::string text = "| Name | mlx4 | mlx5 |\n| --- | --- | --- |\n";
  for (const auto& [key, cells] : rows) {
    text += fmt::format("| `{}` | {} | {} |\n", key.second, cells[0], cells[1]);
  }
  return text;
}

std::string causes_out_of_reach(const std::set<Cause>& reached) {
  std::string text = "| Cause | Why not |\n| --- | --- |\n";
  for (uint8_t index = 0; index < raw(Cause::count); ++index) {
    const CauseInfo& cause = info(Cause{index});
    const auto excuse = kCausesOutOfReach.find(cause.cause);
    const bool excused = excuse != kCausesOutOfReach.end();
    EXPECT_NE(reached.contains(cause.cause), excused)
        << cause.name << (excused ? " is reached, but listed" : " is reached by no scenario");
    if (excused) text += fmt::format("| `{}` | {} |\n", cause.name, excuse->second);
  }
  return text;
}

TEST(Suite, PassesAndLeavesOnlyTheHolesThatTheManualLists) {
  std::array<Seen, 2> seen;
  std::set<Cause> reached;
  for (const Harvest& run : harvest("")) {
    Seen& of_family = seen[run.family == &mlx4::family() ? 0 : 1];
    for (const Harvest::Cqe& cqe : run.cqes) classify(*run.family, cqe.bytes, of_family);
    reached.insert(run.causes.begin(), run.causes.end());
  }
  expect_current_page("coverage.md", "suite.Suite",
                      {{"requests", matrix(List::request, seen)},
                       {"kinds", matrix(List::kind, seen)},
                       {"syndromes", matrix(List::syndrome, seen)},
                       {"causes", causes_out_of_reach(reached)}});
}

}  // namespace
}  // namespace hcasim::suite
