#include "runner/config/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <unordered_map>
#include <utility>

namespace hcasim::runner {
namespace {

using Kind = Node::Kind;

constexpr size_t kMaxExpandedBytes = 4 * kMaxYamlBytes;

[[noreturn]] void refuse_size(Place place) {
  refuse(place, fmt::format("the file expands to more than {} values or {} MiB; use 'repeat'",
                            kMaxYamlValues, kMaxExpandedBytes >> 20));
}

/// Builds Nodes from the parser's events. yaml-cpp's own tree has no merge keys, keeps one of two
/// repeated keys in silence, and gives no hold on what aliases expand to.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(Place source, bool has_lines) : source_(source), has_lines_(has_lines) {}

  std::vector<Node> documents;

  Place place_of(const YAML::Mark& mark) const {
    return {source_.source, has_lines_ ? static_cast<uint32_t>(mark.line + 1) : 0};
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
    add(start(Kind::nothing, mark), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = start(Kind::scalar, mark);
    node.text = value;
    node.quoted = tag == "!";
    add(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(place_of(mark), "an alias stands inside its own anchor");
    budget_.spend(found->second, open_.size(), place_of(mark));
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open_.push_back({start(Kind::list, mark), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open_.push_back({start(Kind::map, mark), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    /// A scalar while its value is awaited.
    Node key;
    std::unordered_map<std::string, uint32_t> key_lines;
    std::vector<Node> merged;
  };

  Node start(Kind kind, const YAML::Mark& mark) {
    Node node{.kind = kind, .place = place_of(mark)};
    budget_.spend(node, open_.size(), node.place);
    return node;
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (Node& entry : done.merged) {
      if (done.key_lines.emplace(entry.key, 0).second) done.node.items.push_back(std::move(entry));
    }
    add(std::move(done.node), done.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      budget_.spend(node, open_.size(), node.place);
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

  static void add_entry(Open& map, Node key, Node value) {
    // The parser places a missing value at whatever follows it.
    if (value.is(Kind::nothing)) value.place = key.place;
    if (key.text == "<<" && !key.quoted) {
      for (const Node* source : value.elements()) {
        if (!source->is(Kind::map)) refuse(key.place, "'<<' merges a map, or a list of maps");
        map.merged.insert(map.merged.end(), source->items.begin(), source->items.end());
      }
      return;
    }
    const auto [first, fresh] = map.key_lines.emplace(key.text, key.place.line);
    if (!fresh) {
      refuse(key.place, fmt::format("'{}' is repeated; it was first given on line {}", key.text,
                                    first->second));
    }
    value.key = std::move(key.text);
    value.key_place = key.place;
    map.node.items.push_back(std::move(value));
  }

  Place source_;
  bool has_lines_;
  int last_start_ = -1;
  ExpansionBudget budget_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
};

std::vector<Node> parse(const std::string& text, Place source, bool has_lines) {
  TreeBuilder builder(source, has_lines);
  std::istringstream stream(text);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    refuse(builder.place_of(error.mark), "not valid YAML: " + error.msg);
  }
  return std::move(builder.documents);
}

/// The parser would take such a line for something else, and complain elsewhere or not at all.
void refuse_odd_spacing(const std::string& text, Place place) {
  if (text.find('\n') == std::string::npos && text.find('\r') != std::string::npos) {
    refuse(place, "its lines end in CR alone; save it with LF or CRLF");
  }
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    ++place.line;
    const size_t content = line.find_first_not_of(" \t\r");
    if (content == std::string::npos || line[content] == '#') continue;
    if (line.find('\t') < content) refuse(place, "a tab is used for indentation; use spaces");
    if (line.compare(content, 2, "\u00a0") == 0) {
      refuse(place, "a no-break space is used for indentation; use plain spaces");
    }
  }
}

}  // namespace

void ExpansionBudget::spend(const Node& node, size_t depth, Place place) {
  if (depth > kMaxYamlDepth) {
    refuse(place, fmt::format("values are nested more than {} deep", kMaxYamlDepth));
  }
  bytes_ += node.text.size() + node.key.size();
  if (++values_ > kMaxYamlValues || bytes_ > kMaxExpandedBytes) {
    refuse_size(place);
  }
  for (const Node& item : node.items) spend(item, depth + 1, place);
}

std::vector<Node> read_yaml(const std::filesystem::path& file) {
  const Place place = Place::in(file.string());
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
  refuse_odd_spacing(text, place);
  // The parser's scanner reads to the end of the outermost bracket before it gives any value.
  const auto starts_value = [](char letter) {
    return letter == '[' || letter == '{' || letter == ',';
  };
  if (static_cast<size_t>(std::ranges::count_if(text, starts_value)) > kMaxYamlValues)
    refuse_size(place);
  return parse(text, place, true);
}

Node parse_yaml_value(const std::string& text, Place option) {
  std::vector<Node> documents = parse(text, option, false);
  if (documents.size() != 1) refuse(option, "expected one value");
  return std::move(documents.front());
}

}  // namespace hcasim::runner
