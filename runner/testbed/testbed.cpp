#include "runner/testbed/testbed.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include "driver_shim/local_link.hpp"
#include "runner/input_error.hpp"
#include "runner/testbed/hardware.hpp"

namespace hcasim::runner {
namespace {

/// Otherwise it would show only after seconds, when the last hosts open their adapters.
void check_descriptors(size_t hosts) {
  constexpr size_t kForEachHost = 5;
  constexpr size_t kForOtherUses = 16;
  const size_t needed = hosts * kForEachHost + kForOtherUses;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || needed <= limit.rlim_max) return;
  throw InputError(fmt::format("{} hosts need {} file descriptors, but 'ulimit -Hn' allows {}",
                               hosts, needed, limit.rlim_max));
}

}  // namespace

struct Testbed::Parts {
  Parts(TestbedSpec given, EventStream& events)
      : spec(std::move(given)),
        hardware(spec, events),
        link(hardware.devices(), shim::LocalLink::Driving::caller) {
    for (NodeId host = 0; host < spec.hosts.size(); ++host) {
      hardware.adapter(host).watch_memory(
          {.entry_written = Callback<>::to<&Parts::end_wait>(this)});
    }
  }

  void end_wait() {
    if (waiting) scheduler.stop();
  }

  /// The kernel's record of a verbs object.
  template <class Kind, class VerbsObject>
  std::shared_ptr<Kind> record_of(const VerbsObject* object) {
    return link.file_of(object->context).template get<Kind>(object->handle);
  }

  TestbedSpec spec;
  Hardware hardware;
  Scheduler& scheduler = hardware.scheduler();
  shim::LocalLink link;
  bool waiting = false;
};

Testbed::Testbed(TestbedSpec spec, EventStream& events) {
  check_descriptors(spec.hosts.size());
  parts_ = std::make_unique<Parts>(std::move(spec), events);
}

Testbed::~Testbed() = default;

void Testbed::start_clock() { parts_->hardware.start_clock(); }

const TestbedSpec& Testbed::spec() const { return parts_->spec; }

Scheduler& Testbed::scheduler() { return parts_->scheduler; }

ibv_context* Testbed::context(NodeId host) { return parts_->link.context(host); }

AdapterControls& Testbed::adapter(NodeId host) { return parts_->hardware.adapter(host); }

std::vector<SwitchCounts> Testbed::switch_counters() const {
  return parts_->hardware.network().switch_counters();
}

PortIdentity Testbed::identity(NodeId host) const {
  return parts_->hardware.addresses().identity(host);
}

std::optional<uint8_t> Testbed::gid_index(NodeId host, RoceVersion version,
                                          std::optional<uint16_t> vlan) const {
  if (spec().link == LinkType::infiniband) return 0;
  const std::vector<GidEntry>& gids = parts_->hardware.device(host).config().gids;
  const auto entry = std::ranges::find_if(gids, [&](const GidEntry& row) {
    return row.vlan == vlan && row.roce_v2 == (version != RoceVersion::v1) &&
           is_ipv4(row.gid) == (version == RoceVersion::v2_ipv4);
  });
  if (entry == gids.end()) return std::nullopt;
  return entry - gids.begin();
}

Scheduler::Outcome Testbed::wait(Time limit) {
  parts_->waiting = true;
  const Scheduler::Outcome outcome = parts_->scheduler.run(limit);
  parts_->waiting = false;
  return outcome;
}

Cqn Testbed::number_of(ibv_cq* cq) { return parts_->record_of<shim::Cq>(cq)->number; }

Srqn Testbed::number_of(ibv_srq* srq) { return parts_->record_of<shim::Srq>(srq)->number; }

Bytes Testbed::ring_of(ibv_cq* cq) {
  const auto record = parts_->record_of<shim::Cq>(cq);
  return {reinterpret_cast<uint8_t*>(record->ring_address),
          size_t{record->context.cqe_size} << record->context.log_size};
}

void Testbed::set_reader(ibv_comp_channel* channel, std::function<void(ConstBytes)> reader) {
  parts_->link.file_of(channel->context).channels.at(channel->fd)->set_reader(std::move(reader));
}

void Testbed::collect_doorbells(NodeId host) { shim::collect_doorbells(context(host)); }

void Testbed::write_doorbell(ibv_qp* qp, uint32_t offset, ConstBytes data) {
  shim::File& file = parts_->link.file_of(qp->context);
  if (const auto page = file.doorbells().offset_of(parts_->record_of<shim::Qp>(qp)->context.uar))
    file.ring(*page + offset, data);
}

void Testbed::revoke_dma(NodeId host, ConstBytes memory) {
  parts_->hardware.device(host).pci().iommu().revoke(reinterpret_cast<uint64_t>(memory.data()),
                                                     memory.size());
}

}  // namespace hcasim::runner
