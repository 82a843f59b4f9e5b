#include "runner/trace/text/trace_reader.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "runner/config/byte_order_mark.hpp"
#include "runner/input_error.hpp"

namespace hcasim::runner {

TraceReader::TraceReader(std::filesystem::path path) : path_(std::move(path)), file_(path_) {
  if (!file_) {
    throw InputError(fmt::format("{}: cannot read the trace: {}", path_.string(), strerror(errno)));
  }
  read_text();
  if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
  if (!text_.starts_with(kTraceMagic)) refuse("this is not a trace of hcasim");
  const std::string stated = text_.substr(kTraceMagic.size());
  const uint64_t format = to_number(stated);
  if (format < 1 || format > kTraceFormat || stated != std::to_string(format)) {
    refuse(fmt::format("the trace has format {}, and this hcasim reads formats 1 to {}", stated,
                       kTraceFormat));
  }
  read_run(format);
}

void TraceReader::read_run(unsigned format) {
  read_text();
  line_.parse(text_);
  for (const Family* family : families()) {
    if (family->name == line_["family"]) family_ = family;
  }
  if (family_ == nullptr) refuse("expected '# run' with the adapter's family");
  try {
    detail_ = {LineKinds(line_["kinds"]), to_number(line_["limit"]), format,
               line_["data"] != "none"};
  } catch (const InputError& error) {
    refuse(error.what());
  }
}

bool TraceReader::next() {
  while (!ended_) {
    if (!read_text()) refuse(fmt::format("the trace is cut short: it lacks '{}'", kTraceEnd));
    if (text_.empty()) continue;
    if (!line_.parse(text_)) refuse("expected a time, a host, a kind and key=value fields");
    if (!line_.is_remark() || line_.host == "digest") return true;
    ended_ = text_ == kTraceEnd;
  }
  while (read_text()) {
    if (!text_.empty()) refuse("there is more after the end of the run");
  }
  return false;
}

/// Git and editors may have changed how lines end.
bool TraceReader::read_text() {
  if (!std::getline(file_, text_)) return false;
  ++number_;
  text_.erase(text_.find_last_not_of(" \t\r") + 1);
  return true;
}

void TraceReader::refuse(std::string_view why) const {
  throw InputError(fmt::format("{}:{}: {}", path_.string(), std::max<uint64_t>(number_, 1), why));
}

uint64_t to_number(std::string_view text) {
  return std::strtoull(std::string(text).c_str(), nullptr, 0);
}

}  // namespace hcasim::runner
