#pragma once

#include <rdma/ib_user_ioctl_verbs.h>

#include <optional>

#include "firmware_if/formats/contexts.hpp"

namespace hcasim::shim {

/// The command for a change of state, if the InfiniBand specification allows the change with the
/// attributes in `mask` (of `ibv_qp_attr_mask`) on this type of QP.
std::optional<Transition> find_transition(ib_uverbs_qp_type type, QpState from, QpState to,
                                          uint32_t mask);
/// The same by the rules of the mlx5 driver, for a DCT or a DCI.
std::optional<Transition> find_dc_transition(bool target, QpState from, QpState to, uint32_t mask);

}  // namespace hcasim::shim
