#include "runner/rtl/cosimulation.hpp"

#include <fmt/format.h>

#include "model/device/device.hpp"
#include "rtl_bridge/slots/cqe_writer_slot.hpp"
#include "rtl_bridge/slots/doorbell_slot.hpp"
#include "rtl_bridge/slots/port_slot.hpp"
#include "rtl_bridge/slots/send_queue_slot.hpp"
#include "rtl_bridge/stress/stress.hpp"
#include "runner/input_error.hpp"
#include "runner/output/fst_check.hpp"
#include "runner/rtl/coverage_file.hpp"
#include "runner/rtl/peer_hosts.hpp"

namespace hcasim::runner {

namespace {

namespace fs = std::filesystem;

template <class Slot, class... Arguments>
std::unique_ptr<Slot> make_slot(Arguments&&... arguments) {
  try {
    return std::make_unique<Slot>(std::forward<Arguments>(arguments)...);
  } catch (const rtl::Refusal& refusal) {
    throw InputError(refusal.what());
  }
}

/// The attachment of a run in which this design had work.
std::string mark_of(const rtl::Design& design, const std::vector<rtl::Design>& designs) {
  return fmt::format("block {} had work", &design - designs.data());
}

bool is_far_end(const rtl::Design& design) {
  return design.choice.slot == rtl::Slot::port &&
         design.choice.far_end.value_or(rtl::PortPorts::has_registers(design));
}

Verdict verdict_for(const rtl::Problem& problem) {
  if (problem.unfit) return Verdict::skipped;
  return problem.refused ? Verdict::bad_input : Verdict::failed;
}

bool fits_stress(const rtl::Design& design, std::string_view slot) {
  const rtl::Mapping& mapping = design.mapping;
  const bool responds = mapping.has(rtl::PeerFeature::write) || mapping.has(rtl::PeerFeature::read);
  return name_of(design.choice.slot) == slot && design.choice.lockstep && !is_far_end(design) &&
         responds;
}

uint64_t stress_block(const rtl::Placement& placement, const AdapterProfile& profile,
                      const RandomWork& work) {
  const rtl::Jobs jobs(work.jobs, work.on_progress);
  switch (placement.design.choice.slot) {
    case rtl::Slot::cqe_writer: return stress_cqe_writer(placement, profile, jobs, work.cqs);
    case rtl::Slot::doorbell: return stress_doorbell(placement, profile, jobs);
    case rtl::Slot::send_queue: return stress_send_queue(placement, profile, jobs, work.queues);
    case rtl::Slot::peer: return stress_peer(placement, profile, jobs);
    case rtl::Slot::port: break;
  }
  return stress_port(placement, profile, jobs, work.longest_frame);
}

}  // namespace

Cosimulation::Cosimulation(const std::vector<rtl::Design>& designs, RtlOptions options,
                           uint64_t seed, EventStream& events)
    : designs_(designs), options_(std::move(options)), seed_(seed), events_(events) {}

void Cosimulation::shape(TestbedSpec& spec) {
  if (const std::string why = misfit(designs_, spec.link, spec.hosts, options_.dialled_ip);
      !why.empty())
    throw InputError(why);
  std::vector<std::vector<std::string>> hosts;
  for (const rtl::Design& design : designs_) {
    const rtl::Choice& choice = design.choice;
    hosts.push_back(choice.hosts);
    if (choice.slot != rtl::Slot::peer) continue;
    hosts.back() = peer_hosts(choice, spec.hosts, options_.dialled_ip);
    make_room_for_peer(choice, hosts.back(), options_.dialled_ip, spec);
  }
  for (size_t index = 0; index < hosts.size(); ++index) plan(designs_[index], hosts[index], spec);
  name_waves();
  events_.subscribe(*this, kEventKinds<QpStateEvent>);

  const auto life = std::make_shared<bool>();
  testbed_ = life;
  spec.customise = [this, life, others = std::move(spec.customise)](NodeId node, Device& device) {
    if (others) others(node, device);
    if (!alarm_) {
      alarm_ = std::make_unique<Timer>(device.scheduler(),
                                       Callback<>::to<&Cosimulation::raise_problem>(this));
      time_zero_ = device.scheduler().origin();
    }
    for (Site& site : sites_) {
      if (site.peer) site.peer->meet(node, device);
      if (site.node == node) site.occupy(device);
    }
  };
  spec.taps = [this, others = std::move(spec.taps)](NodeId node) {
    std::vector<CableTap*> taps = others ? others(node) : std::vector<CableTap*>();
    for (Site& site : sites_) {
      if (site.node == node && site.slot() == rtl::Slot::port) taps.push_back(&site);
      if (site.node == node && site.peer) taps.insert(taps.begin(), &site);
    }
    return taps;
  };
}

bool Cosimulation::can_stress(std::string_view slot) const {
  return std::ranges::any_of(designs_, [slot](const auto& one) { return fits_stress(one, slot); });
}

void Cosimulation::stress(const RandomWork& work, const AdapterProfile& profile) {
  for (const rtl::Design& design : designs_) {
    if (!fits_stress(design, work.slot)) continue;
    rtl::Placement placement = place(design, "its own", --stress_count_);
    placement.lockstep = true;
    placement.stimulus.backpressure_percent =
        options_.backpressure.value_or(work.backpressure.value_or(RtlOptions::kLockstepPercent));
    placement.stimulus.waves = waves_of("random", design.choice.slot);
    placement.report = [&](const rtl::Problem& problem) { note_problem(placement, problem); };
    stressed_[&design] += stress_block(placement, profile, work);
    if (problem_) raise_problem();
  }
}

void Cosimulation::finish(RunResult& result) {
  if (testbed_.expired()) {
    // It could not be built, and took its scheduler with it. A timer cannot be destroyed after
    // that.
    std::ignore = alarm_.release();
    for (Site& site : sites_) std::ignore = site.harness.release();
    return;
  }
  alarm_.reset();
  if (problem_) {
    // Whatever else failed is its consequence.
    result.verdict = Verdict::passed;
    result.message.clear();
  }
  std::map<rtl::Slot, uint64_t> cycles;
  for (Site& site : sites_) {
    if (!site.harness) continue;
    site.harness->finish();
    if (site.harness->had_work()) result.attachments[mark_of(site.placement.design, designs_)];
    cycles[site.slot()] += site.harness->cycles();
  }
  for (const auto& [design, count] : stressed_) {
    result.attachments[mark_of(*design, designs_)];
    cycles[design->choice.slot] += count;
  }
  for (const auto& [slot, count] : cycles) {
    result.measurements.push_back(
        {fmt::format("{}_cycles", name_of(slot)), static_cast<double>(count)});
  }

  if (problem_) result.fail_too(verdict_for(*problem_), problem_->message);
  if (!options_.coverage.empty()) add_coverage(options_.coverage, coverage_);
  if (!options_.fst.empty()) finish_waves();
}

std::string Cosimulation::unchecked(const std::vector<rtl::Design>& designs,
                                    const RtlOptions& options,
                                    const std::vector<const RunResult*>& runs) {
  constexpr std::array kWork{"completion", "doorbell of a QP or CQ", "frame", "send doorbell",
                             "frame"};
  for (const rtl::Design& design : designs) {
    const rtl::Choice& choice = design.choice;
    const auto had_work = [mark = mark_of(design, designs)](const RunResult* run) {
      return run->attachments.contains(mark);
    };
    if (!options.lockstep || !choice.lockstep || std::ranges::any_of(runs, had_work)) continue;
    return fmt::format("--lockstep compared nothing for {}: no {} reached the slot {}",
                       choice.name(), kWork[raw(choice.slot)], name_of(choice.slot));
  }
  return "";
}

void Cosimulation::finish_waves() {
  for (const Site& site : sites_) {
    // A block's problem is the more useful news.
    if (site.harness && !problem_) check_waves_are_whole(site.placement.stimulus.waves);
  }
  const fs::path waves = problem_ ? culprit_ : sites_.front().placement.stimulus.waves;
  if (waves == options_.fst || (!problem_ && sites_.size() < 2)) return;
  fs::remove(options_.fst);
  fs::create_symlink(waves.filename(), options_.fst);
}

std::string Cosimulation::misfit(const std::vector<rtl::Design>& designs, LinkType link,
                                 const std::vector<HostSpec>& hosts,
                                 std::optional<uint32_t> dialled_ip) {
  std::vector<std::string> names;
  for (const HostSpec& host : hosts) names.push_back(host.name);
  for (const rtl::Design& design : designs) {
    const rtl::Choice& choice = design.choice;
    const bool is_peer = choice.slot == rtl::Slot::peer;
    if ((is_peer || choice.slot == rtl::Slot::port) && link != LinkType::ethernet) {
      return fmt::format("--rtl {}: this slot carries Ethernet frames, and the link is InfiniBand",
                         name_of(choice.slot));
    }
    if (is_peer && !peer_hosts(choice, hosts, dialled_ip).empty()) continue;
    if (is_peer && choice.hosts.empty()) return "--rtl peer: there is no second host";
    for (const std::string& host : choice.hosts) {
      if (std::ranges::count(names, host) != 0) continue;
      return fmt::format("--rtl {}: there is no host '{}', only {}", name_of(choice.slot), host,
                         fmt::join(names, ", "));
    }
  }
  return "";
}

void Cosimulation::plan(const rtl::Design& design, const std::vector<std::string>& hosts,
                        TestbedSpec& spec) {
  for (NodeId node = 0; node < spec.hosts.size(); ++node) {
    const std::string& host = spec.hosts[node].name;
    if (!hosts.empty() && std::ranges::count(hosts, host) == 0) continue;
    Site& site = sites_.emplace_back(*this, node, place(design, host, node));
    site.placement.report = [this, &site](const rtl::Problem& problem) {
      note_problem(site.placement, problem);
    };
    if (site.slot() == rtl::Slot::peer)
      site.peer = make_peer_host(site.placement, node, options_.dialled_ip, spec, events_);
    // A bench has one design.
    if (design.choice.bench_socket) break;
  }
}

rtl::Placement Cosimulation::place(const rtl::Design& design, const std::string& host,
                                   uint64_t instance) {
  // A block's stalls do not depend on which other blocks there are.
  const uint64_t seed = seed_ * 0x9e3779b97f4a7c15 + (instance << 8 | raw(design.choice.slot) << 2);
  rtl::Placement placement{design,
                           host,
                           options_.lockstep && design.choice.lockstep,
                           {seed, options_.backpressure_percent()}};
  // A bench holds up its design's pins by itself.
  if (design.choice.bench_socket)
    placement.stimulus.backpressure_percent = options_.backpressure.value_or(0);
  if (!options_.coverage.empty())
    placement.take_coverage = [this](const std::string& points) { coverage_ += points; };
  return placement;
}

std::string Cosimulation::waves_of(std::string host, rtl::Slot slot) const {
  if (options_.fst.empty()) return "";
  std::ranges::replace(host, '/', '_');
  fs::path file = options_.fst;
  return file.replace_extension(
      fmt::format(".{}.{}{}", host, name_of(slot), file.extension().string()));
}

/// Each block has a Verilator runtime of its own, and so a file of its own.
void Cosimulation::name_waves() {
  if (options_.fst.empty()) return;
  if (sites_.size() == 1) {
    // The link of an earlier run must not lead this one into another block's file.
    if (fs::is_symlink(options_.fst)) fs::remove(options_.fst);
    sites_.front().placement.stimulus.waves = options_.fst;
    return;
  }
  for (Site& site : sites_)
    site.placement.stimulus.waves = waves_of(site.placement.host, site.slot());
}

void Cosimulation::note_problem(const rtl::Placement& placement, const rtl::Problem& problem) {
  if (problem_) return;
  problem_ = problem;
  culprit_ = placement.stimulus.waves;
  if (!culprit_.empty() && !problem.unfit) problem_->message += "\nwaves: " + culprit_;
  // Nobody waits for a block that is unfit, so the set-up can run to its end.
  if (alarm_) alarm_->set(problem.unfit ? time_zero_ : 0);
}

void Cosimulation::raise_problem() {
  if (problem_->refused) throw InputError(problem_->message);
  throw Failure({}, problem_->message);
}

void Cosimulation::on_event(const Event& event) {
  const auto& change = std::get<QpStateEvent>(event.data);
  if (change.from != QpState::rtr || change.to != QpState::rts) return;
  for (const Site& site : sites_) {
    if (site.node != event.node || site.port == nullptr) continue;
    const QpContext& qp = site.device->context_of(change.qpn);
    if (qp.service == Service::rc) site.port->connect(change.qpn, qp);
  }
}

void Cosimulation::Site::occupy(Device& adapter) {
  device = &adapter;
  if (slot() == rtl::Slot::cqe_writer) {
    auto writer = make_slot<rtl::CqeWriterSlot>(placement, adapter.scheduler(), adapter.profile(),
                                                adapter.port(1).identity().link,
                                                adapter.completions(), &adapter.completions());
    adapter.completions().replace_writer(*writer);
    harness = std::move(writer);
  } else if (slot() == rtl::Slot::doorbell) {
    auto block = make_slot<rtl::DoorbellSlot>(placement, adapter.scheduler(), adapter.profile(),
                                              adapter.doorbells());
    adapter.doorbells().replace_block(*block);
    harness = std::move(block);
  } else if (slot() == rtl::Slot::send_queue) {
    auto block = make_slot<rtl::SendQueueSlot>(placement, adapter.scheduler(), adapter.profile());
    adapter.replace_send_queues(*block);
    harness = std::move(block);
  }
}

CableTap::Ends Cosimulation::Site::splice(Scheduler& scheduler, LinkEnd& adapter, LinkEnd& fabric) {
  if (peer) {
    harness = make_slot<rtl::PeerSlot>(placement, scheduler, device->profile(),
                                       peer->splice(adapter, fabric));
    peer->drive(static_cast<rtl::PeerSlot&>(*harness));
    return {&peer->adapter_side(), &peer->fabric_side()};
  }
  auto block = make_slot<rtl::PortSlot>(placement, scheduler, device->profile(), adapter, fabric,
                                        device->reporter());
  port = block.get();
  harness = std::move(block);
  return {&port->adapter_side(), &port->fabric_side()};
}

bool Cosimulation::Site::is_far_end() const { return runner::is_far_end(placement.design); }

}  // namespace hcasim::runner
