#include "runner/testbed/names.hpp"

#include <fmt/core.h>

namespace hcasim::runner {
namespace {

uint64_t key_of(Names::Kind kind, NodeId node, uint32_t number) {
  return uint64_t{node} << 32 | raw(kind) << 24 | (number & kMask24);
}

std::string request_of(const ReasonEvent& event, std::optional<uint64_t> wr_id) {
  if (wr_id) return fmt::format("wr_id {}", *wr_id);
  switch (event.effect) {
    case ReasonEvent::Effect::warning:
    case ReasonEvent::Effect::send_completion: return fmt::format("send WQE {}", event.wqe_index);
    case ReasonEvent::Effect::receive_completion:
      return fmt::format("receive WQE {}", event.wqe_index);
    default: return "the request";
  }
}

}  // namespace

void Names::add(Kind kind, NodeId node, uint32_t number, std::string name) {
  objects_[key_of(kind, node, number)] = std::move(name);
}

std::string_view Names::host(NodeId node) const {
  return node < hosts_.size() ? std::string_view(hosts_[node]) : "fabric";
}

std::string Names::sentence(NodeId node, const ReasonEvent& event,
                            std::optional<uint64_t> wr_id) const {
  return describe(event.reason, "QP " + qp(node, event.qpn), request_of(event, wr_id), hosts_);
}

std::string Names::find(Kind kind, NodeId node, uint32_t number) const {
  const auto found = objects_.find(key_of(kind, node, number));
  return found == objects_.end() ? fmt::format("{:#x}", number) : found->second;
}

}  // namespace hcasim::runner
