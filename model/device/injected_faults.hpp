#pragma once

#include <optional>
#include <vector>

namespace hcasim {

/// Failures that a test bench has ordered for the nth occurrence of something.
template <class Subject, class Failure>
class InjectedFaults {
 public:
  /// Without a subject, every occurrence counts.
  void order(std::optional<Subject> subject, uint64_t nth, Failure failure) {
    orders_.push_back({subject, nth, failure});
  }

  /// Counts an occurrence, and returns the failure that is due for it.
  std::optional<Failure> occur(const Subject& subject) {
    if (orders_.empty()) [[likely]] {
      return std::nullopt;
    }
    std::optional<Failure> due;
    for (Order& order : orders_) {
      if (order.subject.value_or(subject) == subject && --order.left == 0) due = order.failure;
    }
    std::erase_if(orders_, [](const Order& order) { return order.left == 0; });
    return due;
  }

 private:
  struct Order {
    std::optional<Subject> subject;
    uint64_t left;
    Failure failure;
  };
  std::vector<Order> orders_;
};

}  // namespace hcasim
