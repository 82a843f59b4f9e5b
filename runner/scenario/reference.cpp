#include "runner/scenario/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "runner/config/profiles.hpp"
#include "runner/scenario/scenario.hpp"

namespace hcasim::runner {
namespace {

using Kind = Type::Kind;

constexpr std::string_view kIntroduction = R"(# Scenario and profile keys

[Scenarios](../scenarios.md) explains how values and matches are written.
`hcasim keys` prints this page from the parser's own tables.

Where a key takes a list, one value by itself will do. A key in **bold** is required.
)";

std::string link_to(std::string_view heading) {
  std::string anchor(heading);
  for (char& letter : anchor)
    letter = letter == ' ' ? '-' : static_cast<char>(std::tolower(letter));
  return fmt::format("[{}](#{})", heading, anchor);
}

/// Walks the tables from the scenario's down, and gives each one section.
class Page {
 public:
  std::string text() {
    add(scenario_keys());
    std::string names;
    for (const auto& [what, list] : long_lists_)
      names += fmt::format("\n### {}\n\n{}\n", what, list);
    return fmt::format("{}{}\n## Names\n{}", kIntroduction, sections_, names);
  }

 private:
  void add(const Table& table) {
    if (!seen_.insert(table.name).second) return;
    std::string rows;
    std::vector<TableRef> included;
    std::vector<TableRef> inner;
    for (const Key& key : table.keys) {
      if (key.origin != nullptr) {
        if (std::ranges::count(included, key.origin) == 0) included.push_back(key.origin);
        continue;
      }
      rows += fmt::format("| {0}`{1}`{0} | {2} | {3} | {4} |\n", key.required ? "**" : "", key.name,
                          takes(key), key.fallback, key.help);
      if (key.type.table != nullptr) inner.push_back(key.type.table);
    }
    sections_ +=
        fmt::format("\n{} {}\n\n{}\n", is_chapter(table) ? "##" : "###", table.name, table.help);
    if (!table.shorthand.empty()) {
      sections_ += fmt::format("A value that is not a map stands for `{}`.\n", table.shorthand);
    }
    for (const TableRef other : included) {
      sections_ += fmt::format("It takes the keys of {}.\n", link_to(other().name));
    }
    if (!rows.empty()) {
      sections_ += "\n| Key | Takes | Default | Meaning |\n| --- | --- | --- | --- |\n" + rows;
    }
    inner.insert(inner.begin(), included.begin(), included.end());
    for (const bool chapters : {false, true}) {
      for (const TableRef other : inner) {
        if (is_chapter(other()) == chapters) add(other());
      }
    }
  }

  static bool is_chapter(const Table& table) {
    return &table == &scenario_keys() || &table == &step_keys() || &table == &fault_keys() ||
           &table == &profile_keys();
  }

  std::string takes(const Key& key) {
    const bool list = key.is_list || key.type.kind == Kind::choice_set;
    return (list ? "list of " : "") + takes(key.type);
  }

  std::string takes(const Type& type) {
    switch (type.kind) {
      case Kind::flag: return "true, false";
      case Kind::integer: return "number" + range(type) + or_name(type);
      case Kind::size: return "bytes" + range(type);
      case Kind::duration: return type.max == type::kLongestTime ? "time" : "time" + range(type);
      case Kind::real: return fmt::format("{:g} to {:g}", type.real_min, type.real_max);
      case Kind::text: return "text";
      case Kind::choice:
      case Kind::choice_set: return one_of(*type.choices);
      case Kind::name: return std::string(type.refers_to);
      case Kind::record: return link_to(type.table().name);
      case Kind::named_records: return link_to(type.table().name) + " by name";
      case Kind::anything: break;
    }
    return "map";
  }

  static std::string range(const Type& type) {
    if (type.max == type::kAny) return type.min == 0 ? "" : " from " + type.show_number(type.min);
    return fmt::format(", {} to {}", type.show_number(type.min), type.show_number(type.max));
  }

  static std::string or_name(const Type& type) {
    return type.refers_to.empty() ? "" : fmt::format(", or a {}", type.refers_to);
  }

  std::string one_of(const Choices& choices) {
    constexpr size_t kMostInRow = 8;
    std::vector<std::string> names;
    for (const auto& [name, value] : choices.all) {
      if (choices.name_of(value) == name) names.push_back(fmt::format("`{}`", name));
    }
    std::string list = fmt::format("{}", fmt::join(names, ", "));
    if (names.size() <= kMostInRow) return list;
    long_lists_.emplace(choices.what, list);
    return link_to(choices.what);
  }

  std::set<std::string_view> seen_;
  std::string sections_;
  std::map<std::string_view, std::string> long_lists_;
};

}  // namespace

std::string reference_page() { return Page().text(); }

}  // namespace hcasim::runner
