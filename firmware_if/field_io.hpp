#pragma once

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "firmware_if/field.hpp"

namespace hcasim {

/// Moves a structure's members to or from their fields. A layout is one function over a FieldIo,
/// so the driver that writes a mailbox and the firmware that reads it share one description.
class FieldIo {
 public:
  static FieldIo reader(ConstBytes bytes) { return {bytes, {}}; }
  static FieldIo writer(Bytes bytes) { return {bytes, bytes}; }

  bool reading() const { return out_.empty(); }
  /// False once a field held a code that its table lacks.
  bool valid() const { return valid_; }

  template <class T>
  void operator()(Field field, T& value) {
    if (reading()) {
      value = field.get<T>(in_);
    } else {
      field.set(out_, value);
    }
  }

  /// The field holds `value - bias`.
  void biased(Field field, uint8_t& value, uint8_t bias) {
    uint8_t stored = value - bias;
    (*this)(field, stored);
    value = stored + bias;
  }

  /// The field holds the code that `codes` gives for the value.
  template <class T>
  void coded(Field field, T& value,
             std::initializer_list<std::pair<std::type_identity_t<T>, uint32_t>> codes) {
    for (const auto& [meaning, code] : codes) {
      if (reading() ? field.get(in_) != code : value != meaning) continue;
      value = meaning;
      return constant(field, code);
    }
    valid_ = false;
  }

  /// A value that drivers always write and the model has no use for.
  void constant(Field field, uint64_t value) {
    if (!reading()) field.set(out_, value);
  }

  void octets(size_t byte, Bytes value) {
    if (reading()) {
      std::ranges::copy(in_.subspan(byte, value.size()), value.begin());
    } else {
      std::ranges::copy(value, out_.subspan(byte, value.size()).begin());
    }
  }

 private:
  FieldIo(ConstBytes in, Bytes out) : in_(in), out_(out) {}

  ConstBytes in_;
  Bytes out_;
  bool valid_ = true;
};

template <class T>
using Layout = void (*)(FieldIo&, T&);

template <class T>
void pack(Layout<T> layout, std::type_identity_t<T> value, Bytes bytes) {
  FieldIo io = FieldIo::writer(bytes);
  layout(io, value);
}

/// Returns false if a field holds a reserved code.
template <class T>
bool unpack(Layout<T> layout, ConstBytes bytes, T& value) {
  FieldIo io = FieldIo::reader(bytes);
  layout(io, value);
  return io.valid();
}

}  // namespace hcasim
