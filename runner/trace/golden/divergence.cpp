#include "runner/trace/golden/divergence.hpp"

#include <fmt/format.h>

#include <deque>

#include "runner/trace/text/trace_reader.hpp"

namespace hcasim::runner {
namespace {

constexpr size_t kContextLines = 3;

/// A line of a trace, with those before it.
struct Excerpt {
  Excerpt(const std::filesystem::path& path, uint64_t number)
      : reader(path), behaviour(reader.family().cqe) {
    while (number != 0 && reader.next()) {
      if (reader.number() == number) {
        line = &reader.line();
        claims = behaviour.add(*line);
        return;
      }
      before.emplace_back(reader.line().text);
      if (before.size() > kContextLines) before.pop_front();
    }
  }

  TraceReader reader;
  Behaviour behaviour;
  std::deque<std::string> before;
  /// Null if there is none.
  const Line* line = nullptr;
  std::span<const Claim> claims;
};

/// As in "the cqe on left (cq=a)".
std::string title(const Line& line) {
  const LineField& first = line.fields.front();
  return fmt::format("the {} on {} ({}={})", line.kind, line.host, first.key, first.value);
}

std::vector<std::string_view> keys_that_differ(std::span<const LineField> golden,
                                               std::span<const LineField> fresh) {
  std::vector<std::string_view> keys;
  for (const auto& [key, value] : golden) {
    if (find(fresh, key) != value) keys.push_back(key);
  }
  for (const auto& [key, value] : fresh) {
    if (!find(golden, key)) keys.push_back(key);
  }
  // The bytes are the news only if no field covers them.
  if (keys.size() > 1) std::erase(keys, "bytes");
  return keys;
}

std::string change_of(std::string_view key, const Line& golden, const Line& fresh) {
  const std::string_view was = find(golden.fields, key).value_or("absent");
  const std::string_view is = find(fresh.fields, key).value_or("absent");
  if (key == "bytes" && was.size() == is.size() && was != is) {
    const size_t byte = (std::ranges::mismatch(was, is).in1 - was.begin()) / 2;
    return fmt::format("byte {} was 0x{}, is 0x{}", byte, was.substr(2 * byte, 2),
                       is.substr(2 * byte, 2));
  }
  return fmt::format("{} was {}, is {}", key, was, is);
}

std::string changes(std::span<const std::string_view> keys, const Line& golden, const Line& fresh) {
  std::vector<std::string> parts;
  for (const std::string_view key : keys) parts.push_back(change_of(key, golden, fresh));
  if (parts.empty()) parts.emplace_back("the fields are laid out differently");
  return fmt::format("in {}, {}", title(fresh), fmt::join(parts, "; "));
}

std::string timing_change(const Line& golden, const Line& fresh) {
  if (title(golden) != title(fresh)) {
    return fmt::format("{} comes in place of {}", title(fresh), title(golden));
  }
  if (golden.time != fresh.time) {
    return fmt::format("in {}, time was {} ns, is {} ns", title(fresh), golden.time, fresh.time);
  }
  return changes(keys_that_differ(golden.fields, fresh.fields), golden, fresh);
}

std::string summary(const Divergence& where, const Excerpt& golden, const Excerpt& fresh) {
  for (const Line* line : {golden.line, fresh.line}) {
    if (line == nullptr || !line->is_remark()) continue;
    return fmt::format(
        "the digest of {} events differs. A golden trace written with --trace-limit 0 would show "
        "where; this one lists only the first {}",
        line->kind, golden.reader.detail().limit);
  }
  if (fresh.line == nullptr) return title(*golden.line) + " is missing";
  if (golden.line == nullptr) return title(*fresh.line) + " is new";
  if (where.category == Difference::Category::timing) {
    return timing_change(*golden.line, *fresh.line);
  }
  return changes(
      keys_that_differ(golden.claims[where.claim].facts, fresh.claims[where.claim].facts),
      *golden.line, *fresh.line);
}

}  // namespace

std::string explain(const Divergence& where, const std::filesystem::path& golden_path,
                    const std::filesystem::path& fresh_path) {
  const Excerpt golden(golden_path, where.golden_line);
  const Excerpt fresh(fresh_path, where.fresh_line);
  std::string text = fmt::format(
      "{}{}: {}: {}", golden_path.string(),
      golden.line ? fmt::format(":{}", where.golden_line) : "",
      where.category == Difference::Category::timing ? "only timing changed" : "behaviour changed",
      summary(where, golden, fresh));
  for (const std::string& line : (fresh.line ? fresh : golden).before) text += "\n       " + line;
  if (golden.line) text.append("\ngolden ").append(golden.line->text);
  if (fresh.line) text.append("\n   now ").append(fresh.line->text);
  return text;
}

}  // namespace hcasim::runner
