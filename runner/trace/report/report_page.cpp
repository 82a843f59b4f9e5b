#include "runner/trace/report/report_page.hpp"

#include <fmt/core.h>

#include "report_assets.hpp"
#include "runner/output/escape.hpp"
#include "runner/trace/base/request_tracker.hpp"
#include "runner/trace/report/nanoseconds.hpp"
#include "runner/trace/text/kinds.hpp"

namespace hcasim::runner {
namespace {

constexpr size_t kEventsPerPage = 120'000;
constexpr size_t kMostEventsPerRun = 40'000;

std::string layout_json(const Family* family) {
  const auto field = [](const CqeField* each) {
    return fmt::format(R"({{"name":"{}","bit":{},"width":{},"meaning":{}}})", each->name, each->bit,
                       each->width, json_string(each->meaning));
  };
  return fmt::format(R"({{"family":"{}","size":{},"fields":{}}})", family->name, family->cqe.size,
                     json_list(family->cqe.fields, field));
}

}  // namespace

ReportPage::ReportPage(const std::filesystem::path& path) : file_(path, "the report") {
  file_.write(kReportHtml);
  file_.write(fmt::format("<style>\n{}</style>\n", kReportStyle));
  write_data("tables",
             fmt::format(R"({{"kinds":{},"legs":{},"layouts":{}}})",
                         json_list(kLineKindNames, json_string), json_list(kLegNames, json_string),
                         json_list(families(), layout_json)));
}

size_t ReportPage::events_per_run(size_t runs) {
  return std::min(kEventsPerPage / std::max<size_t>(runs, 1), kMostEventsPerRun);
}

void ReportPage::add(const RunTitle& title, const RunResult& result, std::string_view summary) {
  const auto setting = [](const auto& pair) {
    return fmt::format("[{},{}]", json_string(pair.first), json_string(pair.second));
  };
  const auto measurement = [](const Measurement& each) {
    return fmt::format(R"([{},"{}"])", json_string(each.name), each.value);
  };
  const auto fault = [](const FaultCount& each) {
    return fmt::format(R"({{"fault":{},"place":{},"chances":{},"fired":{}}})",
                       json_string(each.fault), json_string(each.place), each.chances, each.fired);
  };
  write_data(
      "run",
      fmt::format(R"({{"scenario":{},"adapter":{},"point":{},"verdict":"{}","message":{},)"
                  R"("time":{},"measurements":{},"faults":{}}})",
                  json_string(title.scenario), json_string(title.adapter),
                  json_list(title.sweep, setting), name(result.verdict),
                  json_string(result.message), nanoseconds(result.time),
                  json_list(result.measurements, measurement), json_list(result.faults, fault)));
  // Apart from the above, so that the page parses it only when the run is shown.
  write_data("summary", summary.empty() ? "null" : summary);
}

void ReportPage::finish() {
  file_.write(fmt::format("<script>\n{}</script>\n", kReportScript));
  file_.close();
}

void ReportPage::write_data(std::string_view role, std::string_view json) {
  file_.write(
      fmt::format("<script type=\"application/json\" class=\"{}\">{}</script>\n", role, json));
}

}  // namespace hcasim::runner
