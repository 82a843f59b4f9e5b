#include "runner/decode/logged_cqe.hpp"

#include <algorithm>

namespace hcasim::runner::decode {

LoggedCqe LoggedCqe::error(const Family& family, size_t line, uint64_t syndrome) {
  LoggedCqe cqe(family, line);
  // The bits that the log does not give are there only to make `traits` say "error".
  family.encode_cqe({.syndrome = Syndrome::flushed}, {}, Bytes(cqe.bytes_).first(family.cqe.size));
  cqe.set(*family.cqe.find("syndrome"), syndrome);
  return cqe;
}

bool LoggedCqe::whole() const { return std::ranges::count(known_, 0xff) == std::ssize(bytes()); }

CqeTraits LoggedCqe::traits() const {
  return family_->cqe.traits(bytes(), {}) | CqeTraits::ethernet;
}

std::optional<uint64_t> LoggedCqe::get(std::string_view name) const {
  const CqeField* field = family_->cqe.find(name);
  return field != nullptr ? get(*field) : std::nullopt;
}

void LoggedCqe::set_bytes(size_t offset, ConstBytes bytes) {
  std::ranges::copy(bytes, &bytes_[offset]);
  std::fill_n(&known_[offset], bytes.size(), 0xff);
}

bool LoggedCqe::absorb(const LoggedCqe& dump) {
  if (dump.family_ != family_ || !dump.is(CqeTraits::error)) return false;
  for (const CqeField* field : family_->cqe.fields) {
    const auto ours = get(*field);
    const auto theirs = dump.get(*field);
    // The CQE of an Ethernet receive queue has 0 where mlx5e prints the queue's number.
    if (ours && theirs && ours != theirs && !(field->name == "qpn" && theirs == 0)) return false;
  }
  for (size_t i = 0; i < kMaxSize; ++i) {
    bytes_[i] = (bytes_[i] & ~dump.known_[i]) | (dump.bytes_[i] & dump.known_[i]);
    known_[i] |= dump.known_[i];
  }
  return true;
}

}  // namespace hcasim::runner::decode
