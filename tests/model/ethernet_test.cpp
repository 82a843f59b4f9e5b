#include <gmock/gmock.h>

#include <random>

#include "tests/model/rig.hpp"
#include "tests/verbs/adapters.hpp"

namespace hcasim {
namespace {

class HostileEthernetCommands : public Rig {
 protected:
  HostileEthernetCommands() : Rig(LinkType::ethernet) {}

  /// Changes a few bytes of the driver's mailboxes, which are mapped after its event queue.
  void damage_mailboxes() {
    const BusAddress first = (BusAddress{1} << 32) + (family.eqe_size << 7);
    for (BusAddress page = first; page < first + 32 * kPageSize; page += kPageSize) {
      if (const auto span = iommu().translate(page))
        span->memory[random() % 4 * 1024 + random() % 0x140] ^= 1U << random() % 8;
    }
  }

  void make_and_destroy_a_steered_qp() {
    const shim::KernelMemory rings(iommu(), kPageSize);
    QpContext context{.service = Service::raw, .pd = driver->create_pd(), .uar = uar};
    context.link = LinkType::ethernet;
    context.transport_domain = driver->create_transport_domain();
    context.send_cq = context.receive_cq = driver->create_cq({.uar = uar}, rings.dma());
    const Qpn qp = driver->create_raw_qp(context, {&rings.dma(), &rings.dma()}).qp;
    driver->modify_qp(qp, {Transition::reset_to_init, context});
    const FlowKey key{.dmac = Mac{random()}, .ip_version = 4, .udp = {1, 2}};
    const shim::FlowId flow =
        driver->create_flow(qp, {.type = static_cast<shim::FlowRule::Type>(random() % 4),
                                 .priority = static_cast<uint16_t>(random() % 16),
                                 .match = {key, key}});
    driver->query_qp(qp);
    driver->destroy(flow);
    driver->destroy(qp);
  }

  const Uar uar = driver->create_uar();
  std::mt19937 random{1};
};

TEST_P(HostileEthernetCommands, GetAStatus) {
  tamper = [this](uint64_t& address, Bytes /*data*/) {
    if (!family.is_doorbell(address) && random() % 4 == 0) damage_mailboxes();
  };
  int whole = 0;
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    try {
      make_and_destroy_a_steered_qp();
      ++whole;
    } catch (const std::system_error& refusal) {
      EXPECT_THAT(refusal.code().value(), testing::AnyOf(EINVAL, EIO, EBUSY, ENOMEM));
      ++refused;
    }
  }
  EXPECT_GT(whole, 100);
  EXPECT_GT(refused, 10);
}

INSTANTIATE_TEST_SUITE_P(, HostileEthernetCommands, kAdapters, adapter_name);

}  // namespace
}  // namespace hcasim
