#pragma once

#include <stdexcept>

namespace hcasim::rtl {

/// A block cannot be used as asked: it does not build, its ports are wrong, or it lacks a feature.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A block broke its slot's protocol, failed an assertion, or differs from the model.
class Misbehaviour : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace hcasim::rtl
