#include "runner/objects/host.hpp"

#include <fcntl.h>
#include <fmt/core.h>

namespace hcasim::runner {

Host::Host(Testbed& host_testbed, Names& all_names, NodeId host_node)
    : testbed(host_testbed),
      names(all_names),
      node(host_node),
      name(testbed.spec().hosts[node].name),
      context(testbed.context(node)) {}

Host::~Host() {
  for (const auto& [domain, xrcd] : xrcds_) {
    if (xrcd != nullptr) ibv_close_xrcd(xrcd);
  }
  for (const auto& [domain, pd] : pds_) {
    if (pd != nullptr) ibv_dealloc_pd(pd);
  }
}

ibv_pd* Host::pd(const std::string& domain) {
  ibv_pd*& pd = pds_[domain];
  if (pd == nullptr) pd = ibv_alloc_pd(context);
  return pd;
}

ibv_xrcd* Host::xrcd(const std::string& domain) {
  ibv_xrcd*& xrcd = xrcds_[domain];
  ibv_xrcd_init_attr attr{
      .comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, .fd = -1, .oflags = O_CREAT};
  if (xrcd == nullptr) xrcd = ibv_open_xrcd(context, &attr);
  return xrcd;
}

void Object::require_same_host(const Object& other, Place where) const {
  if (&other.host == &host) return;
  refuse(where, fmt::format("{} is on host '{}', but {} is on '{}'", other.title(), other.host.name,
                            title(), host.name));
}

}  // namespace hcasim::runner
