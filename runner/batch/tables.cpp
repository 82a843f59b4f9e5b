#include "runner/batch/tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runner/output/escape.hpp"

namespace hcasim::runner {
namespace {

std::string_view junit_element(Verdict verdict) {
  if (verdict == Verdict::passed) return "";
  if (verdict == Verdict::skipped) return "skipped";
  return verdict == Verdict::failed ? "failure" : "error";
}

std::string test_case(const Record& record) {
  const auto& [verdict, message] = std::tie(record.result.verdict, record.result.message);
  const RunTitle& title = record.title;
  std::string xml = fmt::format(R"(    <testcase classname="{}" name="{}" file="{}" time="{:.3f}">)"
                                "\n",
                                escape_xml(title.scenario),
                                escape_xml(title.adapter.empty() ? "reading" : title.variant()),
                                escape_xml(title.file), record.wall_seconds);
  if (verdict != Verdict::passed) {
    xml += fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n", junit_element(verdict),
                       escape_xml(message.substr(0, message.find('\n'))), escape_xml(message));
  }
  if (!record.output.empty()) {
    xml += fmt::format("      <system-out>{}</system-out>\n", escape_xml(record.output));
  }
  return xml + "    </testcase>\n";
}

using Row = std::vector<std::pair<std::string, std::string>>;

Row row_of(const Record& record) {
  const RunResult& result = record.result;
  Row row{{"scenario", csv_cell(record.title.scenario)},
          {"adapter", csv_cell(record.title.adapter)}};
  for (const auto& [key, value] : record.title.sweep) row.emplace_back(key, csv_cell(value));
  row.emplace_back("verdict", name(result.verdict));
  row.emplace_back("time_ns", fmt::to_string(static_cast<double>(result.time) / kNanosecond));
  row.emplace_back("completions", std::to_string(result.completions));
  for (const auto& [what, value] : result.measurements)
    row.emplace_back(what, fmt::to_string(value));
  return row;
}

}  // namespace

std::string to_junit(const Records& records) {
  std::map<std::string_view, size_t> counts;
  std::string cases;
  double seconds = 0;
  for (const Record& record : records) {
    ++counts[junit_element(record.result.verdict)];
    cases += test_case(record);
    seconds += record.wall_seconds;
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="hcasim" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}">
{}  </testsuite>
</testsuites>
)",
                     records.size(), counts["failure"], counts["error"], counts["skipped"], seconds,
                     cases);
}

std::string to_csv(const Records& records) {
  std::vector<Row> rows;
  std::vector<std::string> columns;
  for (const Record& record : records) {
    for (const auto& [column, cell] : rows.emplace_back(row_of(record))) {
      if (std::ranges::count(columns, column) == 0) columns.push_back(column);
    }
  }
  std::vector<std::string> cells(columns.size());
  std::ranges::transform(columns, cells.begin(), csv_cell);
  std::string csv = fmt::format("{}\n", fmt::join(cells, ","));
  for (const Row& row : rows) {
    std::ranges::transform(columns, cells.begin(), [&](const std::string& column) {
      const auto found = std::ranges::find(row, column, &Row::value_type::first);
      return found == row.end() ? std::string() : found->second;
    });
    csv += fmt::format("{}\n", fmt::join(cells, ","));
  }
  return csv;
}

}  // namespace hcasim::runner
