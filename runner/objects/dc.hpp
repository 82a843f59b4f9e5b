#pragma once

#include <span>

#include "runner/scenario/scenario.hpp"

// DC QPs, which only libmlx5's own calls can make and post to.
namespace hcasim::runner {

/// Where a DCI's request goes.
struct DcAddress {
  ibv_ah* ah = nullptr;
  uint32_t dct = 0;
  uint64_t key = 0;
};

/// `flags` are of `mlx5dv_qp_create_flags`.
ibv_qp* create_dc_qp(ibv_context* context, const QpSpec& spec, ibv_qp_init_attr_ex& attr,
                     uint32_t flags);
/// The attributes that a transition of a DC QP needs.
int required_dc_mask(ibv_qp_type type, ibv_qp_state from, ibv_qp_state to);
/// Posts all of the requests, each to its address, or none. Returns the errno.
int post_to_dci(ibv_qp* dci, std::span<const ibv_send_wr> requests,
                std::span<const DcAddress> addresses);

}  // namespace hcasim::runner
