#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hcasim {

/// The variants of one policy, which a profile chooses among by name.
template <class Signature>
class Policies {
 public:
  using Make = std::function<Signature>;
  using Table = std::map<std::string, Make, std::less<>>;

  explicit Policies(Table shipped) : all_(std::move(shipped)) {}

  /// Before a profile that names it is read. It replaces one of the same name.
  void add(std::string name, Make make) { all_.insert_or_assign(std::move(name), std::move(make)); }

  /// Throws std::invalid_argument for a name that was not added.
  const Make& named(std::string_view name) const {
    const auto found = all_.find(name);
    if (found == all_.end())
      throw std::invalid_argument("there is no policy '" + std::string(name) + "'");
    return found->second;
  }

  std::vector<std::string_view> names() const {
    std::vector<std::string_view> names;
    for (const auto& [name, make] : all_) names.push_back(name);
    return names;
  }

 private:
  Table all_;
};

}  // namespace hcasim
