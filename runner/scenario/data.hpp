#pragma once

#include "firmware_if/field.hpp"
#include "runner/config/keys.hpp"

namespace hcasim::runner {

struct HexBytes {
  std::vector<uint8_t> bytes;
};
template <>
struct Codec<HexBytes> {
  static void read(const Key& key, const Node& node, Reading& reading, HexBytes& out);
};

/// Contents for memory: given bytes followed by zeros, or a filling without end.
struct Data {
  Place place;
  std::optional<std::string> text;
  std::optional<HexBytes> hex;
  std::optional<uint64_t> u64;
  std::optional<uint8_t> fill;
  std::optional<uint32_t> pattern;
  uint64_t from = 0;

  /// Nothing for a filling.
  std::optional<uint64_t> size() const;
  /// Produces the bytes from `offset` on.
  void write(Bytes out, uint64_t offset = 0) const;
  /// Writes the start of `memory`: the given bytes, which must fit, or all of it.
  void store(Bytes memory) const;

 private:
  ConstBytes given() const;
};

const Table& data_keys();
template <>
struct Codec<Data> {
  static void read(const Key& key, const Node& node, Reading& reading, Data& out);
};

}  // namespace hcasim::runner
