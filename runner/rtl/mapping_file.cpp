#include "runner/rtl/mapping_file.hpp"

#include <fmt/core.h>

#include "rtl_bridge/errors.hpp"
#include "rtl_bridge/peer/facts.hpp"
#include "runner/config/scalars.hpp"
#include "runner/config/types.hpp"
#include "runner/config/yaml.hpp"

namespace hcasim::runner {
namespace {

using rtl::Action;
using rtl::Occasion;

/// What fits a frame of the usual Ethernet MTU.
constexpr size_t kLongestDatagram = 1472;

size_t place_among(std::string_view what, std::string_view name, Place place,
                   const std::vector<std::string_view>& known) {
  const auto found = std::ranges::find(known, name);
  if (found == known.end()) refuse(place, unknown_name(what, name, known));
  return found - known.begin();
}

const std::vector<Node>& entries_of(const Node& node, std::string_view example) {
  if (!node.is(Node::Kind::map) || node.items.empty())
    node.refuse(fmt::format("expected a map, such as {}", example));
  return node.items;
}

class ScriptReader {
 public:
  explicit ScriptReader(Occasion occasion)
      : occasion_(occasion), values_(rtl::values_of(occasion, {})) {}

  std::vector<Action> read(const Node& list) {
    for (const Node& item : list.elements()) {
      const std::vector<Node>& entries = entries_of(item, "'write: {0x10: qpn}'");
      const Node* condition = item.find("if");
      if (condition != nullptr && entries.size() == 1)
        item.refuse("this 'if' guards nothing; put the actions in the same list item");
      condition_ = condition != nullptr ? expression(*condition) : "";
      for (const Node& entry : entries) read_action(entry);
    }
    return std::move(actions_);
  }

 private:
  void read_action(const Node& entry) {
    using enum Action::Kind;
    const size_t kind = place_among("action", entry.key, entry.key_place,
                                    {"write", "set", "offer", "udp", "await_udp", "wait", "if"});
    if (kind == raw(write)) {
      for (const Node& each : entries_of(entry, "{0x10: qpn}"))
        add(write, each, checked(each.key, each.key_place), expression(each));
    } else if (kind == raw(set)) {
      for (const Node& each : entries_of(entry, "{qpn_i: qpn}"))
        add(set, each, each.key, expression(each));
    } else if (kind == raw(offer)) {
      add(offer, entry, entry.scalar("the name of a channel"), "");
    } else if (kind == raw(udp)) {
      read_datagram(entry);
    } else if (entry.key != "if") {
      add(static_cast<Action::Kind>(kind), entry, "", expression(entry));
    }
  }

  void read_datagram(const Node& node) {
    constexpr std::string_view kExample = "{port: 5000, data: [be32: qpn]}";
    if (occasion_ < Occasion::connect)
      node.refuse("a datagram comes from the other end of a connection, and here there is none");
    for (const Node& entry : entries_of(node, kExample))
      place_among("key", entry.key, entry.key_place, {"port", "data"});
    if (node.items.size() != 2) node.refuse(fmt::format("expected both keys, as in {}", kExample));
    Action& action = add(Action::Kind::udp, node, "", expression(*node.find("port")));
    size_t size = 0;
    for (const Node& item : node.find("data")->elements()) {
      for (const Node& datum : entries_of(item, "'be32: qpn'")) {
        const size_t type =
            place_among("type", datum.key, datum.key_place,
                        {"be8", "be16", "be24", "be32", "be40", "be48", "be56", "be64",  //
                         "le8", "le16", "le24", "le32", "le40", "le48", "le56", "le64"});
        action.data.push_back({static_cast<uint32_t>(type % 8 + 1), type < 8, expression(datum)});
        size += action.data.back().bytes;
      }
    }
    if (size > kLongestDatagram)
      node.refuse(fmt::format("a datagram has at most {} bytes", kLongestDatagram));
  }

  Action& add(Action::Kind kind, const Node& node, std::string target, std::string value) {
    return actions_.emplace_back(
        Action{kind, node.place.text(), condition_, std::move(target), std::move(value)});
  }

  std::string expression(const Node& node) const {
    return checked(node.scalar("an expression"), node.place);
  }

  std::string checked(const std::string& text, Place place) const {
    try {
      rtl::evaluate(text, values_);
    } catch (const rtl::Refusal& refusal) {
      refuse(place, refusal.what());
    }
    return text;
  }

  Occasion occasion_;
  rtl::Values values_;
  std::string condition_;
  std::vector<Action> actions_;
};

void read_features(const Node& list, rtl::Mapping& mapping) {
  using enum rtl::PeerFeature;
  mapping.features = 0;
  for (const Node& item : list.elements()) {
    mapping.features |=
        1U << place_among("feature", item.scalar("a feature"), item.place,
                          {rtl::kPeerFeatureNames.begin(), rtl::kPeerFeatureNames.end()});
  }
  if (!mapping.has(roce_v1) && !mapping.has(ipv4) && !mapping.has(ipv6))
    list.refuse("name at least one of roce_v1, ipv4 and ipv6");
}

void read_entry(const Node& entry, rtl::Mapping& mapping) {
  std::vector<std::string_view> keys(rtl::kOccasionNames.begin(), rtl::kOccasionNames.end());
  keys.insert(keys.end(), {"features", "connections", "regions", "first_qpn", "exact_replies"});
  const size_t key = place_among("key", entry.key, entry.key_place, keys);
  const Type count = type::integer(1, kMask24);
  if (key < mapping.scripts.size()) {
    mapping.scripts.at(key) = ScriptReader(static_cast<Occasion>(key)).read(entry);
  } else if (entry.key == "features") {
    read_features(entry, mapping);
  } else if (entry.key == "connections") {
    mapping.connections = count.read_number(entry);
  } else if (entry.key == "regions") {
    mapping.regions = count.read_number(entry);
  } else if (entry.key == "first_qpn") {
    // There is room above it for more QPs than any table holds.
    mapping.first_qpn = type::integer(2, 0xf00000).read_number(entry);
  } else {
    mapping.exact_replies = read_flag(entry);
  }
}

}  // namespace

rtl::Mapping read_mapping(const std::filesystem::path& file) {
  const std::vector<Node> documents = read_yaml(file);
  if (documents.size() > 1) refuse(documents[1].place, "a mapping is one document");
  rtl::Mapping mapping;
  for (const Node& document : documents) {
    for (const Node& entry : entries_of(document, "'connect: [write: {0x10: qpn}]'"))
      read_entry(entry, mapping);
  }
  return mapping;
}

}  // namespace hcasim::runner
