#include "runner/config/yaml_mistakes.hpp"

#include <fmt/core.h>
#include <yaml-cpp/exceptions.h>

#include <algorithm>
#include <array>

namespace hcasim::runner {
namespace {

namespace said = YAML::ErrorMsg;

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kNoBreakSpace = "\u00a0";

/// Calls `visit` with each line, without the blanks at its ends, and with its indentation.
void for_each_line(std::string_view text, Place place, auto visit) {
  constexpr std::string_view kBlanks = " \t\r";
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    ++place.line;
    line = line.substr(0, line.find_last_not_of(kBlanks) + 1);
    const size_t content = line.find_first_not_of(kBlanks);
    if (content != kNowhere) visit(line.substr(content), line.substr(0, content), place);
  }
}

/// Looks at the lines up to the error for what a copy from a web page or a chat brings along.
void refuse_pasted_marks(std::string_view text, Place error) {
  for_each_line(text, {error.source}, [&](std::string_view line, std::string_view, Place place) {
    if (place.line > error.line) return;
    if (line.starts_with("```")) refuse(place, "this is a Markdown fence, not YAML; delete it");
    const size_t space = line.substr(0, line.find('#')).find(kNoBreakSpace);
    if (space != kNowhere && space != 0 && (line[space - 1] == ':' || line[space - 1] == '-')) {
      refuse(place,
             fmt::format("a no-break space follows the '{}'; use a plain space", line[space - 1]));
    }
  });
}

std::string_view advice_on(std::string_view message) {
  constexpr std::string_view kIndentation = "; check the indentation of this line";
  const auto advice = std::to_array<std::pair<std::string_view, std::string_view>>({
      {said::END_OF_MAP, kIndentation},
      {said::END_OF_SEQ, kIndentation},
      {said::BLOCK_ENTRY, kIndentation},
      {said::MAP_VALUE, "; check the indentation, and put text that holds ': ' in quotes"},
      {said::FLOW_END, "; a bracket is closed that was not opened, or is of the other kind"},
      {said::UNKNOWN_TOKEN, "; put text that starts with a sign in quotes"},
  });
  const auto found = std::ranges::find(advice, message, [](const auto& row) { return row.first; });
  return found == advice.end() ? "" : found->second;
}

}  // namespace

void refuse_odd_spacing(std::string_view text, Place file) {
  for_each_line(text, file, [](std::string_view line, std::string_view indentation, Place place) {
    // In UTF-16, zeros part a CR from its LF.
    if (line.find('\r') != kNowhere && line.find('\0') == kNowhere) {
      refuse(place, "a line ends in CR alone; save the file with LF or CRLF");
    }
    if (line.starts_with('#')) return;
    if (indentation.find('\t') != kNowhere)
      refuse(place, "a tab is used for indentation; use spaces");
    if (line.starts_with(kNoBreakSpace)) {
      refuse(place, "a no-break space is used for indentation; use plain spaces");
    }
  });
}

void refuse_syntax(std::string_view text, const SyntaxError& error) {
  refuse_pasted_marks(text, error.place);
  const std::string& message = error.message;
  if (message == said::EOF_IN_SCALAR || message == said::DOC_IN_SCALAR) {
    refuse(error.last, "not valid YAML: a quote here or below is never closed");
  }
  if (message == said::END_OF_MAP_FLOW || message == said::END_OF_SEQ_FLOW) {
    refuse(error.open,
           fmt::format("not valid YAML: a '{}' is not closed, or a comma is missing in it",
                       message == said::END_OF_MAP_FLOW ? '{' : '['));
  }
  refuse(error.place, fmt::format("not valid YAML: {}{}", message, advice_on(message)));
}

}  // namespace hcasim::runner
