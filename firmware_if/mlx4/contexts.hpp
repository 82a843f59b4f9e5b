#pragma once

#include "firmware_if/field_io.hpp"
#include "firmware_if/formats/contexts.hpp"
#include "firmware_if/formats/eqe.hpp"

// Each layout starts at the first byte of its mailbox, but for the QP's (see modify_qp).
namespace hcasim::mlx4 {

inline constexpr size_t kEqeSize = 32;

void version_layout(FieldIo& io, FirmwareVersion& version);
void limits_layout(FieldIo& io, Limits& limits);
void key_layout(FieldIo& io, KeyContext& key);
void eq_layout(FieldIo& io, EqContext& eq);
void cq_layout(FieldIo& io, CqContext& cq);
void srq_layout(FieldIo& io, SrqContext& srq);
void qp_layout(FieldIo& io, QpContext& qp);
void eqe_layout(FieldIo& io, Eqe& eqe);

// The contexts repeat the number that the command's modifier gives.
inline constexpr Field kKeyIndex = be24(9);
inline constexpr Field kSrqNumber = be24(1);
inline constexpr Field kQpNumber = be24(17);

}  // namespace hcasim::mlx4
