#include "runner/config/yaml.hpp"

#include <fmt/core.h>
#include <tsl/robin_map.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <utility>

#include "runner/config/choices.hpp"
#include "runner/config/expansion.hpp"
#include "runner/config/yaml_mistakes.hpp"
#include "runner/config/yaml_tags.hpp"

namespace hcasim::runner {
namespace {

using Kind = Node::Kind;

/// Builds Nodes from the parser's events. yaml-cpp's own tree has no merge keys, keeps one of two
/// repeated keys in silence, and gives no hold on what aliases expand to.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, Place source, bool has_lines)
      : text_(text), last_(source), has_lines_(has_lines) {}

  std::vector<Node> documents;

  SyntaxError locate(const YAML::Exception& error) const {
    return {error.msg, place_of(error.mark), open_.empty() ? last_ : open_.back().node.place,
            last_};
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // The parser starts documents for ever at a token that it cannot use.
    if (mark.pos == last_start_) refuse(place_of(mark), "not valid YAML: a stray ',' or bracket");
    last_start_ = mark.pos;
    if (documents.size() == kMaxYamlDocuments) {
      refuse(place_of(mark), fmt::format("a file holds at most {} documents", kMaxYamlDocuments));
    }
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(start(Kind::nothing, mark, "!"), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = start(Kind::scalar, mark, tag, value.size());
    node.text = value;
    node.quoted = tag == "!";
    add(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(place_of(mark), "an alias stands inside its own anchor");
    budget_.spend(extent_of(found->second), open_.size(), place_of(mark));
    add(Node(found->second), YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open_.push_back({start(Kind::list, mark, tag), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open_.push_back({start(Kind::map, mark, tag), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    /// A scalar while its value is awaited.
    Node key;
    std::vector<Node> merged;
  };

  Place place_of(const YAML::Mark& mark) const {
    return {last_.source, has_lines_ ? static_cast<uint32_t>(mark.line + 1) : 0};
  }

  /// The parser's `tag` is "?" if there is none, and "!" for quotes too.
  Node start(Kind kind, const YAML::Mark& mark, std::string_view tag, size_t bytes = 0) {
    last_ = place_of(mark);
    if (tag == "!") tag = written_tag(text_, mark.pos);
    if (!tag.empty() && tag != "?") check_tag(tag, kind, last_);
    budget_.spend({1, bytes}, open_.size(), last_);
    return {.kind = kind, .place = last_};
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    if (done.node.is(Kind::map)) check_and_merge_keys(done.node.items, std::move(done.merged));
    add(std::move(done.node), done.anchor);
  }

  /// Refuses a key that is repeated, and adds the merged entries whose keys are new.
  static void check_and_merge_keys(std::vector<Node>& entries, std::vector<Node> merged) {
    // The table refers to the entries' keys, so they must not move.
    entries.reserve(entries.size() + merged.size());
    tsl::robin_map<std::string_view, uint32_t> lines(2 * entries.capacity());
    for (const Node& entry : entries) {
      const auto [first, fresh] = lines.emplace(entry.key, entry.key_place.line);
      if (fresh) continue;
      refuse(entry.key_place, fmt::format("'{}' is repeated; it was first given on line {}. Delete "
                                          "one, or start each item of a list with '- '",
                                          entry.key, first->second));
    }
    for (Node& entry : merged) {
      if (!lines.contains(entry.key)) lines.emplace(entries.emplace_back(std::move(entry)).key, 0);
    }
  }

  void add(Node&& node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      budget_.spend(extent_of(node), open_.size(), node.place);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      if (!node.is(Kind::nothing)) documents.push_back(std::move(node));
    } else if (Open& parent = open_.back(); parent.node.is(Kind::list)) {
      parent.node.items.push_back(std::move(node));
    } else if (parent.key.is(Kind::nothing)) {
      node.scalar("a key");
      parent.key = std::move(node);
    } else {
      add_entry(parent, std::exchange(parent.key, {}), std::move(node));
    }
  }

  static void add_entry(Open& map, Node&& key, Node&& value) {
    // The parser places a missing value at whatever follows it.
    if (value.is(Kind::nothing)) value.place = key.place;
    if (key.text == "<<" && !key.quoted) {
      for (const Node& source : value.elements()) {
        if (!source.is(Kind::map)) refuse(key.place, "'<<' merges a map, or a list of maps");
        map.merged.insert(map.merged.end(), source.items.begin(), source.items.end());
      }
      return;
    }
    value.key = std::move(key.text);
    value.key_place = key.place;
    map.node.items.push_back(std::move(value));
  }

  std::string_view text_;
  /// Of the latest value.
  Place last_;
  bool has_lines_;
  int last_start_ = -1;
  ExpansionBudget budget_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
};

std::vector<Node> parse(std::string text, Place source, bool has_lines) {
  // The parser misses a quote that is never closed if only blanks follow the last line break.
  const size_t last = text.find_last_not_of(" \t");
  if (last < text.size() && text[last] == '\n') text += text.ends_with('\n') ? "#" : "\n#";

  std::istringstream stream(std::move(text));
  TreeBuilder builder(stream.view(), source, has_lines);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    refuse_syntax(stream.view(), builder.locate(error));
  }
  return std::move(builder.documents);
}

}  // namespace

std::string read_text(const std::filesystem::path& file, Place place) {
  std::ifstream stream(file, std::ios::binary);
  std::string text;
  std::array<char, 1 << 14> chunk;
  while (stream.read(chunk.data(), chunk.size()).gcount() > 0) {
    text.append(chunk.data(), stream.gcount());
    if (text.size() > kMaxYamlBytes) {
      refuse(place, fmt::format("the file is larger than {} MiB", kMaxYamlBytes >> 20));
    }
  }
  if (!stream.eof()) refuse(place, fmt::format("cannot be read: {}", std::strerror(errno)));
  return text;
}

bool has_yaml_extension(const std::filesystem::path& path) {
  const std::string extension = fold_name(path.extension().string());
  return extension == ".yaml" || extension == ".yml";
}

std::vector<Node> read_yaml(const std::filesystem::path& file) {
  const Place place = Place::in(file.string());
  std::string text = read_text(file, place);
  refuse_odd_spacing(text, place);
  // The parser's scanner reads to the end of the outermost bracket before it gives any value.
  const size_t values = std::ranges::count_if(
      text, [](char letter) { return letter == '[' || letter == '{' || letter == ','; });
  ExpansionBudget().spend({values}, 0, place);
  return parse(std::move(text), place, true);
}

Node parse_yaml_value(const std::string& text, Place option) {
  std::vector<Node> documents = parse(text, option, false);
  if (documents.size() != 1) refuse(option, "expected one value");
  return std::move(documents.front());
}

}  // namespace hcasim::runner
