#include <fcntl.h>
#include <infiniband/verbs.h>

#include "driver_shim/uverbs/methods/methods.hpp"

namespace hcasim::shim {
namespace {

Access checked_access(uint32_t flags) {
  constexpr uint32_t kRights = 0x1f;
  constexpr uint32_t kHarmless =
      IB_UVERBS_ACCESS_ZERO_BASED | IB_UVERBS_ACCESS_HUGETLB | IB_UVERBS_ACCESS_OPTIONAL_RANGE;
  require((flags & IB_UVERBS_ACCESS_ON_DEMAND) == 0, EOPNOTSUPP);
  require((flags & ~(kRights | kHarmless)) == 0);
  const auto access = static_cast<Access>(flags & kRights);
  const bool peer_writes =
      allows(access, Access::remote_write) || allows(access, Access::remote_atomic);
  require(!peer_writes || allows(access, Access::local_write));
  return access;
}

}  // namespace

void alloc_pd(File& file, Request& request) {
  const auto pd = std::make_shared<Pd>();
  pd->number = file.device().driver().create_pd();
  request.respond(ib_uverbs_alloc_pd_resp{.pd_handle = file.add(pd)});
  file.device().abi().answer_pd(request, pd->number);
}

void open_xrcd(File& file, Request& request) {
  const auto command = request.command<ib_uverbs_open_xrcd>();
  IbDevice& device = file.device();
  std::optional<FileId> inode;
  std::shared_ptr<Xrcd> xrcd;
  if (const auto fd = static_cast<int>(command.fd); fd != -1) {
    inode = file.process().identify(fd);
    if (const auto shared = device.shared_xrcds.find(*inode); shared != device.shared_xrcds.end())
      xrcd = shared->second;
    require(xrcd || (command.oflags & O_CREAT) != 0, EAGAIN);
    require(!xrcd || (command.oflags & O_EXCL) == 0);
  }
  if (!xrcd) {
    xrcd = std::make_shared<Xrcd>();
    xrcd->number = device.driver().create_xrcd();
    xrcd->inode = inode;
    if (inode) device.shared_xrcds[*inode] = xrcd;
  }
  request.respond(ib_uverbs_open_xrcd_resp{.xrcd_handle = file.add(xrcd)});
}

void register_region(File& file, Request& request) {
  const auto command = request.command<ib_uverbs_reg_mr>();
  IbDevice& device = file.device();
  require(command.start % kPageSize == command.hca_va % kPageSize);
  const Access access = checked_access(command.access_flags);
  const auto pd = file.get<Pd>(command.pd_handle);
  const KeyContext context{.pd = pd->number,
                           .tag = device.next_key_tag(),
                           .start = command.hca_va,
                           .length = command.length,
                           .access = access};

  const auto region = std::make_shared<Region>();
  const bool writable = allows(access, Access::local_write) || allows(access, Access::bind);
  const DmaMemory& memory = region->memory.emplace(device.pci().iommu(), file.process(),
                                                   command.start, command.length, writable);
  region->index = device.driver().create_key(context, &memory);
  region->depend_on(pd);
  const uint32_t key = make_key(region->index, context.tag);
  request.respond(ib_uverbs_reg_mr_resp{.mr_handle = file.add(region), .lkey = key, .rkey = key});
}

void alloc_window(File& file, Request& request) {
  const auto command = request.command<ib_uverbs_alloc_mw>();
  require(command.mw_type == IBV_MW_TYPE_1 || command.mw_type == IBV_MW_TYPE_2);
  const auto pd = file.get<Pd>(command.pd_handle);
  const KeyContext context{.pd = pd->number,
                           .tag = file.device().next_key_tag(),
                           .window = true,
                           .type2 = command.mw_type == IBV_MW_TYPE_2,
                           .free = true};

  const auto window = std::make_shared<Window>();
  window->index = file.device().driver().create_key(context, nullptr);
  window->depend_on(pd);
  request.respond(ib_uverbs_alloc_mw_resp{.mw_handle = file.add(window),
                                          .rkey = make_key(window->index, context.tag)});
}

}  // namespace hcasim::shim
