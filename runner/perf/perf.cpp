#include "runner/perf/perf.hpp"

#include <fmt/format.h>

#include <cstring>

#include "runner/output/whole_file.hpp"
#include "runner/perf/flow_table.hpp"
#include "runner/perf/table.hpp"

namespace hcasim::runner::perf {
namespace {

/// Names and numbers only, so there is nothing to escape.
std::string json_object(const Row& row) {
  std::vector<std::string> members;
  for (const auto& [name, value] : row)
    members.push_back(fmt::format("\"{}\": {:.12g}", name, value));
  return fmt::format("  {{{}}}", fmt::join(members, ", "));
}

RunTitle title_of(const std::string& test, const Platform& platform, uint64_t size) {
  RunTitle title{.scenario = test, .adapter = platform.profile.name};
  if (size != 0) title.sweep.emplace_back("bytes", std::to_string(size));
  return title;
}

PlannedRun run_of(const TestPlan& plan, uint32_t size) {
  return {title_of(plan.flow.place.text(), plan, size),
          &plan.profile,
          [&plan, size] { return plan.scenario(size); },
          {{"bytes", size}, {"iterations", static_cast<double>(plan.flow.count)}}};
}

template <class Table>
void run_and_print(const std::vector<PlannedRun>& runs, const Table& table, const Options& options,
                   const Extensions& extensions) {
  std::vector<std::string> objects;
  run_each(runs, extensions, [&](size_t index, const Row& row, const RunResult& result) {
    if (!options.csv.empty()) write_whole(options.csv, result.attachments.at(kFlowsCsv));
    if (options.json) return objects.push_back(json_object(row));
    write_whole("-", (index == 0 ? table.head() : "") + table.line(row));
  });
  write_whole("-", options.json ? fmt::format("[\n{}\n]\n", fmt::join(objects, ",\n"))
                                : ResultTable::foot());
}

void run_perftest(const Options& options, const Extensions& extensions) {
  const TestPlan plan(options);
  std::vector<PlannedRun> runs;
  for (const uint32_t size : plan.sizes) runs.push_back(run_of(plan, size));
  try {
    run_and_print(runs, ResultTable(plan, options.report_gbits), options, extensions);
  } catch (const InputError& error) {
    if (std::strstr(error.what(), "cannot be created") == nullptr) throw;
    throw InputError(fmt::format("{}; lower -I, --sges, -t, -r, -q or --regions", error.what()));
  }
}

void run_flow_test(const FlowPlan& plan, const Options& options, const Extensions& extensions) {
  if (!options.csv.empty()) check_writable(options.csv);
  std::vector<PlannedRun> runs;
  for (const uint64_t size : plan.sizes) {
    runs.push_back({title_of(options.test, plan.platform, size), &plan.platform.profile,
                    [&plan, size] { return plan.scenario(size); }});
    if (size != 0) runs.back().row["bytes"] = static_cast<double>(size);
  }
  run_and_print(runs, FlowTable(plan), options, extensions);
}

}  // namespace

void measure(const std::vector<Point>& points,
             const std::function<void(size_t, const Row&)>& done) {
  std::vector<PlannedRun> runs;
  for (const auto [plan, size] : points) runs.push_back(run_of(*plan, size));
  run_each(runs, {}, [&](size_t index, const Row& row, const RunResult&) { done(index, row); });
}

int run_perf(const Options& options, const Extensions& extensions) {
  std::vector<std::string> outputs{options.csv};
  for (const BatchExtension& extension : extensions) {
    std::ranges::move(extension.outputs(), std::back_inserter(outputs));
  }
  if (claim_outputs(outputs))
    throw InputError("perf prints its figures on stdout; name a file, not '-'");
  try {
    if (const auto kind = FlowPlan::kind_of(options.test)) {
      run_flow_test(FlowPlan(options, *kind), options, extensions);
    } else {
      run_perftest(options, extensions);
    }
  } catch (const Failure& failure) {
    fmt::print(stderr, "hcasim: {}\n", failure.what());
    return kExpectationFailed;
  }
  return kAllHeld;
}

}  // namespace hcasim::runner::perf
