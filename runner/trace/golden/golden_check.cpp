#include "runner/trace/golden/golden_check.hpp"

#include "runner/input_error.hpp"
#include "runner/output/whole_file.hpp"
#include "runner/trace/golden/compare.hpp"
#include "runner/trace/text/trace_reader.hpp"

namespace hcasim::runner {
namespace {

/// An update replaces a missing or damaged file, and a check reports it in `conclude`.
TraceDetail detail_of(const std::filesystem::path& golden) {
  try {
    return TraceReader(golden).detail();
  } catch (const InputError&) {
    // DMA and commands vary with the provider's version, and `rx` mostly repeats `tx`.
    return {LineKinds("-dma,-rx,-command"), 10'000};
  }
}

/// A run that has failed already still gains from the first event that differs.
void fail(RunResult& result, const std::string& message) {
  if (result.verdict != Verdict::passed) result.message += '\n' + message;
  result.fail(Verdict::failed, message);
}

bool holds_same_trace(const std::filesystem::path& golden, const std::filesystem::path& fresh) {
  std::ifstream a(golden);
  std::ifstream b(fresh);
  return a && std::equal(std::istreambuf_iterator(a), {}, std::istreambuf_iterator(b), {});
}

}  // namespace

GoldenCheck::GoldenCheck(GoldenOptions options, std::filesystem::path golden,
                         std::filesystem::path fresh)
    : options_(std::move(options)), golden_(std::move(golden)), fresh_(std::move(fresh)) {}

TraceDetail GoldenCheck::detail(const TraceOptions& options) const {
  const TraceDetail stored = detail_of(golden_);
  return options_.update ? options.detail(stored) : stored;
}

void GoldenCheck::conclude(RunResult& result) const {
  if (options_.update) return update(result);
  std::error_code error;
  if (!std::filesystem::exists(golden_, error) && !error) {
    return fail(result, golden_.string() + ": there is no such golden trace; --update writes it");
  }
  try {
    const std::optional<Difference> difference = compare_traces(golden_, fresh_);
    if (!difference) return;
    if (difference->category == Difference::Category::timing && options_.behaviour_only) {
      result.attachments[kTimingChanged];
    } else {
      fail(result, difference->message);
    }
  } catch (const InputError& damage) {
    throw InputError(std::string(damage.what()) + "; --update writes the golden trace anew");
  }
}

void GoldenCheck::update(RunResult& result) const {
  if (result.verdict != Verdict::passed) {
    return fail(result, golden_.string() + ": not written, since the run did not pass");
  }
  if (holds_same_trace(golden_, fresh_)) {
    result.attachments[kUnchanged];
    return;
  }
  make_parent_folders(golden_);
  copy_whole(fresh_, golden_, "the golden trace");
  result.attachments[kRewritten];
}

}  // namespace hcasim::runner
