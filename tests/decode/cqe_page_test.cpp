#include <fmt/format.h>
#include <gtest/gtest.h>

#include "runner/decode/known_causes.hpp"
#include "runner/decode/names.hpp"
#include "tests/generated_page.hpp"

// The parts of docs/reference/cqe.md that come from the tables.
namespace hcasim::runner::decode {
namespace {

using T = CqeTraits;

/// A line for each 32-bit word in which a CQE with these traits has a field.
std::string diagram(const CqeLayout& layout, std::string_view title, CqeTraits traits) {
  constexpr size_t kCellWidth = 23;
  std::vector<std::string> labels(layout.size);
  for (const CqeField* field : layout.fields) {
    if (!field->valid_in(traits) || field->name == "flags_rqpn") continue;
    for (uint32_t byte = field->bit / 8; byte * 8 < field->bit + field->width; ++byte) {
      labels[byte] += fmt::format("{}{}", labels[byte].empty() ? "" : " ", field->name);
    }
  }
  std::string text = fmt::format("{}\n", title);
  for (size_t word = 0; word < layout.size; word += 4) {
    std::string cells;
    for (size_t byte = word, span = 0; byte < word + 4; byte += span) {
      for (span = 1; byte + span < word + 4 && labels[byte + span] == labels[byte];) ++span;
      cells += fmt::format("{:^{}}|", labels[byte], span * kCellWidth - 1);
    }
    if (cells.find_first_not_of(" |") != std::string::npos)
      text += fmt::format("{:>3} |{}\n", word, cells);
  }
  return text;
}

std::string conditions(CqeTraits needs) {
  std::vector<std::string_view> words;
  for (const auto& [trait, word] : {std::pair{T::success, "success"},
                                    {T::error, "error"},
                                    {T::requester, "send queue"},
                                    {T::responder, "receive"},
                                    {T::infiniband, "InfiniBand"},
                                    {T::ethernet, "Ethernet"},
                                    {T::timestamp, "timestamps"},
                                    {T::addressed, "addressed"},
                                    {T::roce, "RoCE"},
                                    {T::frame, "raw frame"}}) {
    if ((raw(needs) & raw(trait)) != 0) words.emplace_back(word);
  }
  return words.empty() ? "always" : fmt::format("{}", fmt::join(words, ", "));
}

std::string in_cell(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '|' ? "\\|" : std::string(1, c);
  return escaped;
}

std::string layout_of(const Family& family) {
  const CqeLayout& layout = family.cqe;
  const auto traits = [&](const Completion& completion, CqeSetting setting) {
    std::vector<uint8_t> cqe(layout.size);
    family.encode_cqe(completion, {}, cqe);
    return layout.traits(cqe, setting);
  };
  const Completion received{.kind = CompletionKind::send};
  const Completion roce{.kind = CompletionKind::send, .origin = {.network = Network::grh}};
  std::string text = fmt::format(
      "```\n{}\n{}\n{}\n{}\n{}```\n\n| Field | Bytes | Bits | Valid | Meaning |\n| --- | --- | --- "
      "| "
      "--- | --- |\n",
      diagram(layout, "Send queue, with timestamps", traits({}, {.timestamps = true})),
      diagram(layout, "Receive on InfiniBand", traits(received, {})),
      diagram(layout, "Receive on RoCE", traits(roce, {LinkType::ethernet})),
      diagram(layout, "Receive of a raw frame", traits(received, {LinkType::ethernet})),
      diagram(layout, "Error", traits({.syndrome = Syndrome::flushed}, {})));
  const auto range = [](uint32_t from, uint32_t to) {
    return from == to ? fmt::to_string(from) : fmt::format("{}-{}", from, to);
  };
  for (const CqeField* field : layout.fields) {
    const uint32_t last = field->bit + field->width - 1;
    const uint32_t low = 7 - last % 8;
    text +=
        fmt::format("| `{}` | {} | {} | {} | {} |\n", field->name, range(field->bit / 8, last / 8),
                    field->width % 8 == 0 && low == 0 ? "all" : range(low + field->width - 1, low),
                    conditions(field->needs), in_cell(field->meaning));
  }
  return text;
}

std::string codes(const Family& family, Cause cause) {
  const VendorCode code = find_vendor_code(family.vendor_codes, {cause});
  const bool has_hardware = family.cqe.find("hw_err_synd") != nullptr;
  return fmt::format("{:#04x}{} {}", code.vendor,
                     has_hardware ? fmt::format("/{:#04x}", code.hardware) : "",
                     name(code.evidence));
}

/// A cause's sentence, with a letter or a word for each operand.
std::string pattern(std::string_view sentence) {
  std::string text;
  for (size_t open = 0; (open = sentence.find('{')) != std::string_view::npos;) {
    const size_t close = sentence.find('}', open);
    const std::string_view operand = sentence.substr(open + 1, close - open - 1);
    text += fmt::format("{}*{}*", sentence.substr(0, open),
                        std::isdigit(operand[0]) != 0 ? "n" : operand);
    sentence.remove_prefix(close + 1);
  }
  return text.append(sentence);
}

std::string causes(bool with_completion) {
  std::string text = with_completion ? "| Cause | Syndrome and status | mlx4 | mlx5 | Reason |\n| "
                                       "--- | --- | --- | --- | --- |\n"
                                     : "| Cause | Reason |\n| --- | --- |\n";
  for (uint8_t index = 0; index < raw(Cause::count); ++index) {
    const CauseInfo& about = info(Cause{index});
    const Status* status = find_status(raw(about.syndrome));
    if ((status != nullptr) != with_completion || about.cause == Cause::injected) continue;
    text += fmt::format("| `{}` |", about.name);
    if (with_completion) {
      text += fmt::format(" {:#04x} `{}` | {} | {} |", raw(about.syndrome), status->name(),
                          codes(mlx4::family(), about.cause), codes(mlx5::family(), about.cause));
    }
    text += fmt::format(" {} |\n", in_cell(pattern(about.sentence)));
  }
  return text;
}

TEST(CqePage, IsCurrent) {
  expect_current_page("cqe.md", "CqePage",
                      {{"mlx4", layout_of(mlx4::family())},
                       {"mlx5", layout_of(mlx5::family())},
                       {"causes", causes(true)},
                       {"drops", causes(false)}});
}

}  // namespace
}  // namespace hcasim::runner::decode
