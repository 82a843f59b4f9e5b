#include "runner/objects/srq.hpp"

namespace hcasim::runner {

int Srq::create() {
  ibv_pd* pd = host.pd(spec.pd);
  if (pd == nullptr) return errno;
  const ibv_srq_attr size{spec.max_wr, spec.max_sge};
  if (spec.type == IBV_SRQT_XRC) {
    cq->require(place);
    ibv_srq_init_attr_ex attr{.srq_context = this,
                              .attr = size,
                              .comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
                                           IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
                              .srq_type = IBV_SRQT_XRC,
                              .pd = pd,
                              .xrcd = host.xrcd(spec.xrcd),
                              .cq = cq->handle};
    if (attr.xrcd == nullptr) return errno;
    handle = ibv_create_srq_ex(host.context, &attr);
  } else {
    ibv_srq_init_attr attr{this, size};
    handle = ibv_create_srq(pd, &attr);
  }
  if (handle == nullptr) return errno;
  number = host.testbed.number_of(handle);
  host.names.add(Names::Kind::srq, host.node, raw(number), name);
  return spec.limit == 0 ? 0 : set_limit(spec.limit);
}

int Srq::set_limit(uint32_t limit) {
  ibv_srq_attr attr{.srq_limit = limit};
  return errno_from(ibv_modify_srq(handle, &attr, IBV_SRQ_LIMIT));
}

}  // namespace hcasim::runner
