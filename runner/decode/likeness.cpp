#include "runner/decode/likeness.hpp"

#include <algorithm>

#include "firmware_if/mlx4/cqe.hpp"
#include "firmware_if/mlx5/cqe.hpp"
#include "runner/decode/names.hpp"

namespace hcasim::runner::decode {
namespace {

constexpr Likeness typical_if(bool typical) {
  return typical ? Likeness::typical : Likeness::possible;
}

/// An adapter fills in little of an error CQE.
bool is_sparse(const LoggedCqe& cqe) {
  const ConstBytes bytes = cqe.bytes();
  return be16(0).get(bytes.last(16)) == 0 ||
         (cqe.whole() && std::ranges::count(bytes, 0) >= std::ssize(bytes) / 2);
}

Likeness of_mlx4(const LoggedCqe& cqe) {
  using namespace mlx4::cqe;
  const ConstBytes bytes = cqe.bytes();
  if (cqe.is(CqeTraits::error)) {
    return typical_if(cqe.whole() && is_sparse(cqe) && kVendorError.get(bytes) != 0 &&
                      find_status(kSyndrome.get(bytes)) != nullptr);
  }
  // A success has too few fixed bits to be told from other data.
  if (opcode_name(cqe).empty() || kQpn.get(bytes) == 0) return Likeness::none;
  return Likeness::possible;
}

Likeness of_mlx5(const LoggedCqe& cqe) {
  using namespace mlx5::cqe;
  const ConstBytes bytes = cqe.bytes();
  const auto format = kFormat.get<Format>(bytes);
  if (opcode_name(cqe).empty() || format == Format::compressed) return Likeness::none;
  const bool wqe_opcode_fits = cqe.is(CqeTraits::requester)
                                   ? !wqe_opcode_name(kWqeOpcode.get(bytes)).empty()
                                   : kWqeOpcode.get(bytes) == 0;
  if (cqe.is(CqeTraits::error)) {
    if (format != Format::plain) return Likeness::none;
    return typical_if(wqe_opcode_fits && is_sparse(cqe) && kVendorError.get(bytes) != 0 &&
                      find_status(kSyndrome.get(bytes)) != nullptr);
  }
  if (kQpn.get(bytes) == 0 && kOpcode.get<Opcode>(bytes) == Opcode::request) return Likeness::none;
  // A WQE starts with its opcode and size; a CQE has zeros there, and a running clock.
  return typical_if(wqe_opcode_fits && be64(0).get(bytes) == 0 && kQpn.get(bytes) != 0 &&
                    kTimestamp.get(bytes) != 0);
}

}  // namespace

Likeness likeness(const LoggedCqe& cqe) {
  return &cqe.family() == &mlx4::family() ? of_mlx4(cqe) : of_mlx5(cqe);
}

}  // namespace hcasim::runner::decode
