#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <string>

namespace hcasim::runner {

/// Digits without a prefix.
template <int kBase>
struct InBase {
  uint64_t value;
};
using Hex = InBase<16>;
using Binary = InBase<2>;

/// 1500 is written as 1.500.
struct Thousandths {
  uint64_t value;
};

/// Builds the text of one event. Listeners append a hundred short pieces for each request, so every
/// append is inline: those of std::string and fmt are calls, which cost more than the simulation.
class TextBuffer {
 public:
  std::string_view view() const { return {room_.data(), size_}; }
  size_t size() const { return size_; }
  void clear() { size_ = 0; }

  /// Adds `count` bytes for the caller to fill.
  [[gnu::always_inline]] char* extend(size_t count) {
    size_ += count;
    if (size_ > room_.size()) [[unlikely]]
      room_.resize(2 * size_);
    return room_.data() + size_ - count;
  }

  [[gnu::always_inline]] TextBuffer& operator<<(std::string_view text) {
    std::char_traits<char>::copy(extend(text.size()), text.data(), text.size());
    return *this;
  }
  [[gnu::always_inline]] TextBuffer& operator<<(char letter) {
    *extend(1) = letter;
    return *this;
  }
  TextBuffer& operator<<(std::unsigned_integral auto value) { return *this << InBase<10>{value}; }

  template <int kBase>
  TextBuffer& operator<<(InBase<kBase> number) {
    constexpr size_t kMostDigits = 64;
    char* const start = extend(kMostDigits);
    size_ = std::to_chars(start, start + kMostDigits, number.value, kBase).ptr - room_.data();
    return *this;
  }

  TextBuffer& operator<<(Thousandths number) {
    // The 1 keeps the fraction's leading zeros, and then makes way for the point.
    *this << number.value / 1000 << 1000 + number.value % 1000;
    room_[size_ - 4] = '.';
    return *this;
  }

 private:
  std::string room_;
  size_t size_ = 0;
};

}  // namespace hcasim::runner
