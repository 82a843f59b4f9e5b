#include "driver_shim/umad/management_service.hpp"

#include <algorithm>

namespace hcasim::shim {
namespace {

constexpr uint8_t kClasses = 0x50;
constexpr uint8_t kFirstClassWithOui = 0x30;
constexpr Field kOui = be24(37);

bool is_subnet_class(uint8_t kind) {
  return kind == mad::kLidRoutedClass || kind == mad::kDirectedClass;
}

bool has_oui(uint8_t kind) { return kind >= kFirstClassWithOui && kind < kClasses; }

uint8_t class_of(const Datagram& datagram) { return mad::kClass.get<uint8_t>(datagram.bytes); }

bool is_response(const Datagram& datagram) {
  constexpr uint8_t kTrapRepress = 0x07;
  const uint64_t method = mad::kMethod.get(datagram.bytes);
  return method >= 0x80 || method == kTrapRepress;
}

bool overlap(const ManagementService::Interest& a, const ManagementService::Interest& b) {
  return a.management_class == b.management_class && a.class_version == b.class_version &&
         (!has_oui(a.management_class) || a.oui == b.oui) && (a.methods & b.methods).any();
}

/// There is no QP0, so subnet management can only read the adapter's own port.
bool reads_own_port(const IbDevice& device, const Datagram& datagram) {
  const uint16_t lid = datagram.path.dlid;
  const bool is_directed = class_of(datagram) == mad::kDirectedClass;
  return mad::kMethod.get(datagram.bytes) == mad::kGet &&
         (lid == device.facts().port.lid || (is_directed && lid == kPermissiveLid)) &&
         (!is_directed || mad::kHopCount.get(datagram.bytes) == 0);
}

}  // namespace

ManagementService::ManagementService(Clock clock, std::vector<IbDevice*> devices, Worker worker)
    : clock_(std::move(clock)), devices_(std::move(devices)), worker_(std::move(worker)) {
  for (IbDevice* device : devices_)
    device->other_datagrams = [this, device](const Datagram& datagram) {
      if (!is_subnet_class(class_of(datagram))) receive(*device, datagram);
    };
}

ManagementService::~ManagementService() {
  for (IbDevice* device : devices_) device->other_datagrams = nullptr;
}

Picoseconds ManagementService::next_timer() const {
  Picoseconds next = for_firmware_.empty() ? kForever : for_firmware_.front().arrival;
  for (const Unanswered& request : unanswered_) next = std::min(next, request.due);
  return next;
}

void ManagementService::fire_timers() {
  for (const ForFirmware& job : std::exchange(for_firmware_, {}))
    worker_(*job.device, [this, job] { ask_firmware(*job.device, job.request); });

  std::erase_if(unanswered_, [this](Unanswered& request) {
    if (request.due > clock_()) return false;
    const Agent& agent = agents_.at(request.agent);
    if (request.retries_left-- == 0) {
      agent.deliver(request.datagram, Outcome::timed_out);
      return true;
    }
    request.due = clock_() + request.timeout;
    transmit(*agent.device, request.datagram);
    return false;
  });
}

uint32_t ManagementService::add(Agent agent) {
  const Interest& interest = agent.interest;
  require(!agent.manages_subnet || !agent.device->ethernet(), EPROTONOSUPPORT);
  if (const uint8_t kind = interest.management_class; kind != 0) {
    require(kind < kClasses || kind == mad::kDirectedClass);
    require(is_subnet_class(kind) == agent.manages_subnet && (!has_oui(kind) || interest.oui != 0));
    require(interest.methods.none() || !agent.device->agents.contains(kind));
    for (const auto& [number, other] : agents_)
      require(other.device != agent.device || !overlap(other.interest, interest));
  }
  agents_.emplace(++last_agent_, std::move(agent));
  return last_agent_;
}

void ManagementService::remove(uint32_t agent) {
  std::erase_if(unanswered_, [&](const Unanswered& request) { return request.agent == agent; });
  agents_.erase(agent);
}

void ManagementService::send(uint32_t agent, Datagram datagram, Picoseconds timeout,
                             uint32_t retries) {
  IbDevice& device = *agents_.at(agent).device;
  require(agents_.at(agent).manages_subnet == is_subnet_class(class_of(datagram)));
  require(!agents_.at(agent).manages_subnet || reads_own_port(device, datagram), EOPNOTSUPP);
  device.resolve(datagram.path, 1);
  if (!is_response(datagram)) {
    bits(mad::kTransaction, 32, 32).set(datagram.bytes, agent);
    for (const Unanswered& other : unanswered_) {
      require(class_of(other.datagram) != class_of(datagram) ||
              mad::kTransaction.get(other.datagram.bytes) != mad::kTransaction.get(datagram.bytes));
    }
  }
  if (timeout != Picoseconds{})
    unanswered_.push_back({agent, datagram, timeout, retries, clock_() + timeout});
  transmit(device, datagram);
}

void ManagementService::transmit(IbDevice& device, const Datagram& datagram) {
  if (is_subnet_class(class_of(datagram))) {
    for_firmware_.push_back({&device, datagram, clock_()});
  } else {
    device.send_datagram(datagram);
  }
}

void ManagementService::receive(IbDevice& device, const Datagram& datagram) {
  if (mad::kBaseVersion.get(datagram.bytes) != 1) return;
  if (is_response(datagram)) return take_response(device, datagram);
  const uint64_t method = mad::kMethod.get(datagram.bytes);
  const bool wants_response = method == mad::kGet || method == mad::kSet;
  if (wants_response && class_of(datagram) == mad::kPerformanceClass)
    return for_firmware_.push_back({&device, datagram, clock_()});

  Interest asked{class_of(datagram), mad::kClassVersion.get<uint8_t>(datagram.bytes),
                 kOui.get<uint32_t>(datagram.bytes)};
  asked.methods.set(method);
  for (const auto& [number, agent] : agents_) {
    if (agent.device == &device && overlap(agent.interest, asked))
      return agent.deliver(datagram, Outcome::received);
  }
  if (!wants_response) return;
  Datagram refusal = datagram;
  mad::kMethod.set(refusal.bytes, mad::kGetResponse);
  mad::kStatus.set(refusal.bytes, mad::Status::unsupported_attribute);
  device.send_datagram(refusal);
}

void ManagementService::take_response(const IbDevice& device, const Datagram& response) {
  const auto request = std::ranges::find_if(unanswered_, [&](const Unanswered& candidate) {
    const Datagram& sent = candidate.datagram;
    return agents_.at(candidate.agent).device == &device && !is_response(sent) &&
           class_of(sent) == class_of(response) &&
           mad::kTransaction.get(sent.bytes) == mad::kTransaction.get(response.bytes);
  });
  if (request == unanswered_.end()) return;
  agents_.at(request->agent).deliver(response, Outcome::received);
  unanswered_.erase(request);
}

void ManagementService::ask_firmware(IbDevice& device, Datagram datagram) {
  if (errno_of([&] { device.driver().ask_port_agent(datagram.bytes); }) != 0) return;
  if (!is_subnet_class(class_of(datagram))) return device.send_datagram(datagram);
  mad::kReturning.set(datagram.bytes, class_of(datagram) == mad::kDirectedClass);
  take_response(device, datagram);
}

}  // namespace hcasim::shim
