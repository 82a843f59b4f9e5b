// What a driver needs to start the adapter and its port, and to stop them.

#include <set>

#include "firmware_if/formats/mad.hpp"
#include "model/ethernet/steering.hpp"
#include "model/firmware/mlx5/call.hpp"
#include "model/firmware/port_agent.hpp"

namespace hcasim::mlx5 {
namespace {

using enum CommandStatus;

CommandStatus nop(const Call& /*call*/) { return ok; }

/// The step of the interface that commands follow. The model has the first, as all drivers expect.
CommandStatus query_issi(const Call& call) {
  constexpr size_t kSize = 0x70;
  if (call.output.size() < kSize) return bad_output_length;
  be16(10).set(call.output, 1);
  be32(kSize - 4).set(call.output, 1U << 1);
  return ok;
}
CommandStatus set_issi(const Call& call) {
  return be16(10).get(call.input) == 1 ? ok : bad_parameter;
}

/// The model asks for no pages, so a driver has none to give or to take back.
CommandStatus manage_pages(const Call& call) {
  constexpr uint16_t kGive = 1;
  return call.modifier() == kGive && be32(12).get(call.input) != 0 ? bad_parameter : ok;
}

/// RoCE cannot be turned off.
CommandStatus modify_nic_vport(const Call& call) {
  constexpr Field kSelected = be32(12);
  constexpr uint32_t kSelectRoce = 2;
  constexpr Field kRoceEnabled{0x800 + 0x1f, 1};
  if (call.input.size() < kContextCommandSize) return bad_input_length;
  const bool enables =
      kSelected.get(call.input) == kSelectRoce && kRoceEnabled.get<bool>(call.input);
  return enables && call.on_ethernet() ? ok : bad_parameter;
}

void enable_port(Device& device, Resources& resources, bool enabled) {
  // A cable that has been pulled stays so.
  if (std::exchange(resources.port_disabled, !enabled) || !enabled) device.port.set_link(enabled);
}

/// The register of the port's administrative and operational state.
CommandStatus access_port_state(const Call& call, bool writes) {
  constexpr Field kAdministrative{kContextAt * 8 + 0x14, 4};
  constexpr Field kOperational{kContextAt * 8 + 0x1c, 4};
  constexpr Field kChanges{kContextAt * 8 + 0x20, 1};
  constexpr uint64_t kUp = 1;
  constexpr uint64_t kDown = 2;
  const Port& port = call.device.port;
  if (writes && kChanges.get<bool>(call.input)) {
    const uint64_t wanted = kAdministrative.get(call.input);
    if (wanted != kUp && wanted != kDown) return bad_parameter;
    // Assumed: a link that is told to come up trains again.
    if (port.up() && wanted == kUp) enable_port(call.device, call.resources, false);
    enable_port(call.device, call.resources, wanted == kUp);
  }
  kAdministrative.set(call.output, call.resources.port_disabled ? kDown : kUp);
  kOperational.set(call.output, port.up() ? kUp : kDown);
  return ok;
}

CommandStatus access_register(const Call& call) {
  constexpr size_t kSize = kContextAt + 16;
  constexpr uint64_t kPortState = 0x5006;
  constexpr uint64_t kHostEndianness = 0x7004;
  if (call.input.size() < kSize) return bad_input_length;
  if (call.output.size() < kSize) return bad_output_length;
  const uint64_t id = be16(10).get(call.input);
  if (id == kPortState) return access_port_state(call, call.modifier() == 0);
  // The model's host is little-endian, which is 0.
  return id == kHostEndianness && call.input[kContextAt] == 0 ? ok : bad_parameter;
}

CommandStatus ask_port_agent(const Call& call) {
  if (call.input.size() < kContextCommandSize) return bad_input_length;
  if (call.output.size() < kContextCommandSize) return bad_output_length;
  const Bytes datagram = call.output.subspan(kContextAt, mad::kSize);
  std::ranges::copy(call.input.subspan(kContextAt, mad::kSize), datagram.begin());
  return answer_mad(call.device.port, /*with_node_guid=*/false, datagram);
}

CommandStatus tear_down(const Call& call) {
  reset_function(call.device, call.resources);
  return ok;
}

template <class Number, class Destroy>
void destroy_all(NumberPool<Number>& pool, Destroy destroy) {
  const std::set<uint32_t> used(pool.used().begin(), pool.used().end());
  for (const uint32_t number : used) {
    destroy(Number{number});
    pool.release(Number{number});
  }
}

}  // namespace

void reset_function(Device& device, Resources& resources) {
  device.settle();
  for (const auto& [id, table] : resources.flow_tables.objects)
    device.steering->root(table->point) = nullptr;
  device.eqs.route(~uint64_t{0}, std::nullopt);
  device.port.addresses.leave_all();
  destroy_all(resources.qps, [&](Qpn qp) { objects::destroy_qp(device, qp); });
  destroy_all(resources.srqs, [&](Srqn srq) { objects::destroy_srq(device, srq); });
  destroy_all(resources.cqs, [&](Cqn cq) { objects::destroy_cq(device, cq); });
  destroy_all(resources.eqs, [&](Eqn eq) { objects::destroy_eq(device, eq); });
  destroy_all(resources.keys, [&](KeyIndex key) { objects::destroy_key(device, key); });
  enable_port(device, resources, true);
  resources = Resources(device.profile.limits, device.port.identity());
}

std::span<const Row> startup_commands() {
  using C = Command;
  static constexpr auto kRows = std::to_array<Row>({
      {C::nop, "nop", nop},
      // The model keeps its contexts in itself, so starting up has nothing to prepare.
      {C::enable_hca, "enable_hca", nop},
      {C::disable_hca, "disable_hca", nop},
      {C::query_pages, "query_pages", nop},
      {C::init_hca, "init_hca", nop},
      // An answer of zeros says that the port is not bonded.
      {C::query_lag, "query_lag", nop},
      {C::manage_pages, "manage_pages", manage_pages},
      {C::query_issi, "query_issi", query_issi},
      {C::set_issi, "set_issi", set_issi},
      {C::teardown_hca, "teardown_hca", tear_down},
      {C::modify_nic_vport_context, "modify_nic_vport_context", modify_nic_vport},
      {C::access_reg, "access_reg", access_register},
      {C::mad_ifc, "mad_ifc", ask_port_agent},
  });
  return kRows;
}

}  // namespace hcasim::mlx5
