#pragma once

#include "firmware_if/field_io.hpp"
#include "firmware_if/formats/contexts.hpp"
#include "firmware_if/formats/eqe.hpp"

// Each layout starts at its context; commands.hpp says where that lies in a command.
namespace hcasim::mlx5 {

inline constexpr size_t kEqeSize = 64;
inline constexpr size_t kKeyContextSize = 64;

/// At the start of the initialisation segment.
void version_layout(FieldIo& io, FirmwareVersion& version);
void limits_layout(FieldIo& io, Limits& limits);
void hca_vport_layout(FieldIo& io, PortIdentity& port);
void nic_vport_layout(FieldIo& io, PortIdentity& port);
void roce_address_layout(FieldIo& io, GidEntry& entry);
void key_layout(FieldIo& io, KeyContext& key);
void eq_layout(FieldIo& io, EqContext& eq);
void cq_layout(FieldIo& io, CqContext& cq);
/// The description of a ring, which starts at this bit of an RMP's, an SQ's or an RQ's context.
inline constexpr uint32_t kRingAt = 0x180;
void ring_layout(FieldIo& io, Pdn& pd, BusAddress& record, uint8_t& log_stride, uint8_t& log_size,
                 PageLayout& pages);
/// A plain SRQ is a "receive memory pool".
void rmp_layout(FieldIo& io, SrqContext& srq);
void xrc_srq_layout(FieldIo& io, SrqContext& srq);
void qp_layout(FieldIo& io, QpContext& qp);
void dct_layout(FieldIo& io, QpContext& dct);
void eqe_layout(FieldIo& io, Eqe& eqe);

}  // namespace hcasim::mlx5
