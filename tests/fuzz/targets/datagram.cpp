// Any bytes as management datagrams: to a switch, to an adapter's own agents, and through a
// process's umad files.

#include <rdma/ib_user_mad.h>

#include "driver_shim/umad/umad_file.hpp"
#include "model/fabric/switch_agent.hpp"
#include "runner/testbed/fresh_kernel.hpp"
#include "runner/testbed/hardware.hpp"
#include "tests/fuzz/support/adapter/script.hpp"
#include "tests/fuzz/support/arena.hpp"
#include "tests/fuzz/support/require.hpp"
#include "tests/fuzz/support/two_hosts.hpp"

namespace hcasim::fuzz {
namespace {

/// The operand's lowest bit names a host.
enum class Action : uint8_t {
  /// The operand's upper half is the LID, and its low byte the port that it comes in by.
  to_switch,
  to_firmware,
  /// The operand's second byte chooses from `kRequests`.
  ioctl,
  write,
  close,
  count,
};

constexpr std::array<uint64_t, 4> kRequests{IB_USER_MAD_REGISTER_AGENT2, IB_USER_MAD_REGISTER_AGENT,
                                            IB_USER_MAD_ENABLE_PKEY, IB_USER_MAD_UNREGISTER_AGENT};
constexpr uint8_t kSwitchPorts = 4;

using Mad = std::array<uint8_t, mad::kSize>;

Mad padded(ConstBytes bytes) {
  Mad datagram{};
  std::copy_n(bytes.begin(), std::min(bytes.size(), datagram.size()), datagram.begin());
  return datagram;
}

void require_same_transaction(ConstBytes request, ConstBytes response) {
  for (const Field field : {mad::kClass, mad::kTransaction, mad::kAttribute, mad::kModifier})
    require(field.get(request) == field.get(response), "a response repeats its request's header");
}

class Subnet {
 public:
  explicit Subnet(const Setup& setup) : hardware_(two_hosts(setup.mlx5, setup.link), events_) {}

  void take(const Step& step) {
    shim::errno_of([&] { perform(step); });
    hardware_.scheduler().advance_to(hardware_.scheduler().now() + 20 * kMicrosecond);
    now_ += std::chrono::milliseconds(1);
    service_.fire_timers();
  }

 private:
  void perform(const Step& step) {
    const NodeId host = step.operand % 2;
    arena_.write(Arena::kStart, step.bytes);
    switch (static_cast<Action>(step.kind % raw(Action::count))) {
      case Action::to_switch: return cross_switch(step.operand, padded(step.bytes));
      case Action::to_firmware: return ask_firmware(host, padded(step.bytes));
      case Action::ioctl:
        return file(host).ioctl(kRequests[(step.operand >> 8) % kRequests.size()], Arena::kStart);
      case Action::write: return file(host).write(Arena::kStart, step.bytes.size());
      default: return files_[host].reset();
    }
  }

  void cross_switch(uint32_t operand, const Mad& request) {
    const PacketPtr packet =
        make_packet({.destination = static_cast<uint16_t>(operand >> 16)}, request.size());
    packet->transport.service = Service::ud;
    packet->transport.destination = packet->transport.source = kSubnetQpn;
    std::ranges::copy(request, packet->payload.begin());
    const std::optional<uint8_t> out = switch_.route(*packet, 1 + operand % kSwitchPorts);
    require(out.value_or(0) <= kSwitchPorts, "a packet leaves by a port that the switch has");
    require_same_transaction(request, packet->payload);
  }

  void ask_firmware(NodeId host, const Mad& request) {
    Mad response = request;
    hardware_.device(host).driver().ask_port_agent(response);
    require(mad::kMethod.get(response) == mad::kGetResponse, "an agent responds");
    require_same_transaction(request, response);
  }

  shim::UmadFile& file(NodeId host) {
    std::optional<shim::UmadFile>& slot = files_[host];
    return slot ? *slot : slot.emplace(service_, hardware_.device(host), arena_);
  }

  runner::FreshKernel kernel_;
  Arena arena_;
  EventStream events_;
  runner::Hardware hardware_;
  SwitchAgent switch_{0, "switch", kSwitchPorts, PortInfo(100, 4096)};
  shim::Picoseconds now_{};
  shim::ManagementService service_{[this] { return now_; }, hardware_.devices(),
                                   [](shim::IbDevice&, const auto& work) { work(); }};
  std::array<std::optional<shim::UmadFile>, 2> files_;
};

Mad request_for(uint8_t management_class, uint8_t method, uint16_t attribute) {
  Mad datagram{1, management_class, 1, method};
  mad::kTransaction.set(datagram, attribute << 8 | method);
  mad::kAttribute.set(datagram, attribute);
  return datagram;
}

/// A subnet manager's sweep, by directed routes and then by LID.
void manage_subnet(Script& script, uint8_t method) {
  using namespace mad;
  constexpr uint32_t kOwnLid = 7;
  for (const uint16_t attribute : {kPortInfo, kNodeDescription, kNodeInfo, kSwitchInfo, kGuidInfo,
                                   kPkeyTable, kLinearTable, kMulticastTable}) {
    Mad request = request_for(kDirectedClass, method, attribute);
    kLid.set(request, kOwnLid);
    be16(kData + 6).set(request, kOwnLid + 1);
    script.add(Action::to_firmware, 0, request);
    request[kInitialPath + 2] = 2;
    kHopPointer.set(request, 1);
    for (const uint8_t hops : {1, 2}) {
      kHopCount.set(request, hops);
      script.add(Action::to_switch, uint32_t{kPermissiveLid} << 16, request);
    }
    kClass.set(request, kLidRoutedClass);
    for (const uint32_t lid : {kOwnLid, kOwnLid + 1})
      script.add(Action::to_switch, lid << 16, request);
  }
}

/// The first host asks the second, where an agent serves Get.
void use_files(Script& script, uint8_t management_class, uint16_t attribute) {
  const bool of_subnet = management_class == mad::kLidRoutedClass;
  ib_user_mad_reg_req2 agent{
      .qpn = of_subnet ? 0U : 1U, .mgmt_class = management_class, .mgmt_class_version = 1};
  script.add(Action::ioctl, 0, shim::bytes_of(agent));
  agent.method_mask[0] = 1U << mad::kGet;
  script.add(Action::ioctl, 1, shim::bytes_of(agent));
  for (const uint8_t method : {mad::kGet, mad::kSet}) {
    const struct {
      ib_user_mad_hdr header;
      Mad datagram;
    } message{{.timeout_ms = 1,
               .retries = 1,
               .qpn = htobe32(agent.qpn),
               .lid = htobe16(of_subnet ? 1 : 2)},
              request_for(management_class, method, attribute)};
    script.add(Action::write, 0, shim::bytes_of(message));
  }
  // The older form of the request.
  script.add(Action::close, 1)
      .add(Action::ioctl, 1 | 1 << 8, shim::bytes_of(ib_user_mad_reg_req{.qpn = 1}));
  script.add(Action::close, 1).add(Action::ioctl, 3 << 8, shim::bytes_of(uint32_t{0}));
}

}  // namespace

std::vector<Input> seeds() {
  constexpr uint8_t kVendorClass = 0x09;
  constexpr auto kAsked = std::to_array<std::pair<uint8_t, uint16_t>>({
      {mad::kLidRoutedClass, mad::kPortInfo},
      {mad::kPerformanceClass, 0x12},
      {mad::kPerformanceClass, 0x1d},
      {kVendorClass, 0x10},
  });
  std::vector<Input> inputs;
  for (const bool mlx5 : {false, true}) {
    for (const uint8_t method : {mad::kGet, mad::kSet}) {
      Script script({.mlx5 = mlx5});
      manage_subnet(script, method);
      inputs.push_back(script.input());
    }
    for (const auto& [management_class, attribute] : kAsked) {
      Script script({.mlx5 = mlx5});
      use_files(script, management_class, attribute);
      inputs.push_back(script.input());
    }
  }
  return inputs;
}

void run(ConstBytes input) {
  Subnet subnet(setup_of(input));
  for (const Step& step : steps_of(input)) subnet.take(step);
}

}  // namespace hcasim::fuzz
