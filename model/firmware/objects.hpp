#pragma once

#include <functional>

#include "firmware_if/formats/contexts.hpp"
#include "model/pcie/page_map.hpp"

namespace hcasim {
class Device;
}

/// What commands do once a family's firmware has unpacked them. Nothing given here is trusted.
namespace hcasim::objects {

/// Appends the first `count` pages that the command names; false if it names fewer.
using PageSource = std::function<bool(const PageLayout& layout, uint64_t count, PageMap& pages)>;

CommandStatus create_key(Device& device, KeyIndex index, const KeyContext& context,
                         const PageSource& source);
CommandStatus destroy_key(Device& device, KeyIndex index);

CommandStatus create_eq(Device& device, Eqn eqn, const EqContext& context,
                        const PageSource& source);
CommandStatus destroy_eq(Device& device, Eqn eqn);

CommandStatus create_cq(Device& device, Cqn cqn, const CqContext& context,
                        const PageSource& source);
CommandStatus resize_cq(Device& device, Cqn cqn, const CqContext& context,
                        const PageSource& source);
CommandStatus destroy_cq(Device& device, Cqn cqn);

CommandStatus create_srq(Device& device, Srqn srqn, const SrqContext& context, bool xrc,
                         const PageSource& source);
CommandStatus arm_srq(Device& device, Srqn srqn, uint16_t limit);
CommandStatus destroy_srq(Device& device, Srqn srqn);

CommandStatus create_qp(Device& device, Qpn qpn, QpContext context, const PageSource& source);
CommandStatus destroy_qp(Device& device, Qpn qpn);

CommandStatus join_group(Device& device, Qpn qpn, const Gid& group, bool block_loopback);
CommandStatus leave_group(Device& device, Qpn qpn, const Gid& group);

}  // namespace hcasim::objects
