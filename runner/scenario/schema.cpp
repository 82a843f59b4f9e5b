#include "runner/scenario/schema.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

#include "runner/config/profiles.hpp"
#include "runner/scenario/scenario.hpp"

namespace hcasim::runner {
namespace {

using Json = nlohmann::json;

// What the parser reads as a number, with the units that each kind can have.
constexpr std::string_view kNumberPattern = R"(\+?(0[xX][0-9a-fA-F_]+|[0-9.][0-9_.eEoObB+-]*) ?)";
constexpr std::string_view kSizeUnitPattern = "([KkMmGg]([iI][bB])?|[bB]|bytes)?";
constexpr std::string_view kTimeUnitPattern = "[pPnNuUmM]?[sS]|\u00b5s|\u03bcs";

/// A pattern for all that `fold_name` makes this name of. JSON Schema has no flag for that.
std::string any_spelling(std::string_view name) {
  std::string pattern;
  for (const char letter : fold_name(name)) {
    if (letter >= 'a' && letter <= 'z') {
      pattern += {'[', letter, static_cast<char>(letter - 'a' + 'A'), ']'};
    } else if (letter == '_') {
      pattern += "[-_ ]";
    } else {
      pattern += letter == '.' ? "\\." : std::string(1, letter);
    }
  }
  return pattern;
}

Json by_type(std::string_view type, const Json& then, const Json& otherwise) {
  return {{"if", {{"type", type}}}, {"then", then}, {"else", otherwise}};
}

Json one_or_list(const Json& item) { return by_type("array", {{"items", item}}, item); }

class SchemaWriter {
 public:
  /// With `variables`, `$name` can stand for any value.
  explicit SchemaWriter(bool variables) : variables_(variables) {}

  Json document(std::string_view title, const Table& table) {
    Json schema = map_of(table);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#";
    schema["title"] = title;
    schema["type"] = "object";
    schema["definitions"] = definitions_;
    return schema;
  }

 private:
  Json map_of(const Table& table) {
    Json schema{{"description", table.help}, {"additionalProperties", false}};
    for (const Key& key : table.keys) {
      const std::string name(key.name);
      Json& property = schema["properties"][name];
      property = key.is_match ? match_of(key) : values_of(key);
      property["description"] = key.fallback.empty() || key.is_match
                                    ? std::string(key.help)
                                    : fmt::format("{} (default: {})", key.help, key.fallback);
      if (key.required) schema["required"].push_back(name);
    }
    if (table.one_key) schema["minProperties"] = schema["maxProperties"] = 1;
    return schema;
  }

  Json record_of(const Table& table) {
    if (table.shorthand.empty()) return by_type("object", map_of(table), or_text({"null"}));
    return by_type("object", map_of(table), values_of(*table.find(table.shorthand)));
  }

  Json match_of(const Key& key) {
    const Json values = by_type(
        "boolean", true,
        key.type.kind == Type::Kind::choice_set ? value_of(key) : one_or_list(value_of(key)));
    Json conditions{{"additionalProperties", false}, {"minProperties", 1}};
    for (const char* name : {"is", "not"}) conditions["properties"][name] = values;
    for (const char* name : {"min", "max", "mask"}) conditions["properties"][name] = value_of(key);
    // Many keys take the same.
    const Json match = by_type("object", conditions, values);
    return define("match", match.dump(), [&] { return match; });
  }

  Json values_of(const Key& key) {
    return key.is_list ? one_or_list(value_of(key)) : value_of(key);
  }

  Json value_of(const Key& key) {
    using enum Type::Kind;
    const Type& type = key.type;
    switch (type.kind) {
      case flag: return one_of(kFlags, {true, false});
      case integer:
        return number_of("integer", type.min, type.max,
                         type.refers_to.empty() ? std::string(kNumberPattern) : ".+");
      case size:
        return number_of("integer", type.min, type.max,
                         fmt::format("{}{}", kNumberPattern, kSizeUnitPattern));
      case duration:
        return number_of("integer", 0, 0,
                         fmt::format("0|{}({}){}{}", kNumberPattern, kTimeUnitPattern,
                                     type.word.empty() ? "" : "|", any_spelling(type.word)));
      case real:
        return number_of("number", type.real_min, type.real_max,
                         fmt::format("{}%?", kNumberPattern));
      case text:
      case name: return {{"type", Json::array({"string", "number", "boolean"})}};
      case choice: return one_of(*type.choices);
      case choice_set: return one_or_list(one_of(*type.choices));
      case record: return reference_to(type.table());
      case named_records: {
        Json schema = or_text({"object", "null"});
        schema["additionalProperties"] = reference_to(type.table());
        return schema;
      }
      case anything: break;
    }
    return or_text({"object", "null"});
  }

  Json number_of(const char* type, const Json& min, const Json& max, const std::string& pattern) {
    Json schema = or_text({type}, pattern);
    schema["minimum"] = min;
    if (max != type::kAny) schema["maximum"] = max;
    return schema;
  }

  /// Editors offer the names in `enum`; the pattern lets the other spellings pass.
  Json one_of(const Choices& choices, std::vector<Json> offered = {}) {
    std::vector<std::string> spellings;
    const bool offer_names = offered.empty();
    for (const Choice& choice : choices.all) {
      spellings.push_back(any_spelling(choice.name));
      if (const Json number = Json::parse(choice.name, nullptr, false); number.is_number()) {
        offered.push_back(number);
      } else if (offer_names) {
        offered.emplace_back(choice.name);
      }
    }
    const std::string pattern =
        fmt::format("({})?({})", any_spelling(choices.prefix), fmt::join(spellings, "|"));
    return define(choices.what, pattern, [&] {
      return Json{{"anyOf", Json::array({Json{{"enum", offered}}, or_text({}, pattern)})}};
    });
  }

  /// One of `types`, or a string that fits the pattern or is a variable.
  Json or_text(std::vector<std::string> types, const std::string& pattern = {}) const {
    std::vector<std::string> patterns;
    if (!pattern.empty()) patterns.push_back(pattern);
    if (variables_) patterns.emplace_back("\\$.+");
    if (patterns.empty()) return {{"type", types}};
    types.emplace_back("string");
    return {{"type", types}, {"pattern", fmt::format("^({})$", fmt::join(patterns, "|"))}};
  }

  Json reference_to(const Table& table) {
    return define(table.name, fmt::to_string(fmt::ptr(&table)), [&] { return record_of(table); });
  }

  /// Refers to a definition, and makes it if `identity` is new. Tables can hold each other.
  Json define(std::string_view what, const std::string& identity,
              const std::function<Json()>& make) {
    std::string& name = names_[identity];
    if (name.empty()) {
      name = fold_name(what);
      for (int other = 2; definitions_.contains(name); ++other)
        name = fmt::format("{}_{}", fold_name(what), other);
      definitions_[name] = true;
      definitions_[name] = make();
    }
    // Draft 7 ignores what stands beside a $ref, such as a description.
    return {{"allOf", Json::array({Json{{"$ref", "#/definitions/" + name}}})}};
  }

  static inline const Choices kFlags{"flag",
                                     "",
                                     {{"true", 1},
                                      {"false", 0},
                                      {"yes", 1},
                                      {"no", 0},
                                      {"on", 1},
                                      {"off", 0},
                                      {"1", 1},
                                      {"0", 0}}};

  bool variables_;
  std::map<std::string, std::string> names_;
  Json definitions_ = Json::object();
};

}  // namespace

std::string scenario_schema() {
  return SchemaWriter(true).document("hcasim scenario", scenario_keys()).dump(1) + '\n';
}

std::string profile_schema() {
  Json schema = SchemaWriter(false).document("hcasim adapter profile", profile_keys());
  schema["properties"]["extends"] = {
      {"type", "string"},
      {"description", "The profile that gives the keys left out, by name or by path"}};
  return schema.dump(1) + '\n';
}

}  // namespace hcasim::runner
