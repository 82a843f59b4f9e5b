#include "runner/scenario/variables.hpp"

#include <map>

#include "runner/config/keys.hpp"

namespace hcasim::runner {
namespace {

class Variables {
 public:
  void add(const Node& entry) { by_name_.emplace(entry.key, &entry); }

  const Node& get(std::string_view name, Place use) const {
    if (const auto found = by_name_.find(name); found != by_name_.end()) return *found->second;
    std::vector<std::string_view> known;
    for (const auto& [each, entry] : by_name_) known.push_back(each);
    refuse(use, unknown_name("variable", name, known));
  }

  void substitute(Node& node, size_t depth, ExpansionBudget& budget) const {
    if (!node.is(Node::Kind::scalar) || node.quoted || !node.text.starts_with('$')) {
      for (Node& item : node.items) substitute(item, depth + 1, budget);
      return;
    }
    const Node& stated = get(std::string_view(node.text).substr(1), node.place);
    budget.spend(extent_of(stated), depth, node.place);
    Node value = stated;
    value.key = node.key;
    value.key_place = node.key_place;
    node = std::move(value);
  }

 private:
  std::map<std::string_view, const Node*> by_name_;
};

}  // namespace

void substitute_variables(Node& document, ExpansionBudget& budget) {
  const Node* stated = document.find("vars");
  std::vector<Node> entries = stated != nullptr ? named_entries(*stated) : std::vector<Node>();
  Variables variables;
  for (Node& entry : entries) {
    variables.substitute(entry, 1, budget);
    variables.add(entry);
  }
  for (Node& entry : document.items) {
    if (&entry != stated) variables.substitute(entry, 1, budget);
  }
}

void require_variable(const Node& document, std::string_view name, Place use) {
  Variables variables;
  if (const Node* stated = document.find("vars")) {
    for (const Node& entry : stated->items) variables.add(entry);
  }
  variables.get(name, use);
}

}  // namespace hcasim::runner
