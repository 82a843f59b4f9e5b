#pragma once

#include <tlm>

#include <string>

#include "model/sim/kernel_clock.hpp"
#include "model/wire/link.hpp"

namespace hcasim {

struct LinkTransfer {
  /// A receiver takes the packet by moving it out of here.
  PacketPtr* packet = nullptr;
  Arrival arrival;
};

/// nb_transport_fw offers a packet: TLM_COMPLETED takes it, TLM_ACCEPTED refuses it. After a
/// refusal the receiver calls nb_transport_bw when it has room.
struct LinkProtocol {
  using tlm_payload_type = LinkTransfer;
  using tlm_phase_type = tlm::tlm_phase;
};

/// A module's connector for one cable: the TLM-2.0 face of a LinkEnd.
class LinkSocket final : public LinkEnd,
                         tlm::tlm_fw_transport_if<LinkProtocol>,
                         tlm::tlm_bw_transport_if<LinkProtocol> {
  // First, so that a packet need not bring the sockets into the cache.
  /// What is inside `twin_`, if there is one. It is called directly.
  LinkEnd* far_end_ = nullptr;
  /// The other end, if it is of this class and on this clock.
  LinkSocket* twin_ = nullptr;
  LinkEnd* inside_;

 public:
  tlm::tlm_initiator_socket<8, LinkProtocol> tx;
  tlm::tlm_target_socket<8, LinkProtocol> rx;

  LinkSocket(const std::string& name, KernelClock& clock, LinkEnd& inside)
      : inside_(&inside), tx((name + "_tx").c_str()), rx((name + "_rx").c_str()), clock_(clock) {
    tx.bind(static_cast<tlm::tlm_bw_transport_if<LinkProtocol>&>(*this));
    rx.bind(static_cast<tlm::tlm_fw_transport_if<LinkProtocol>&>(*this));
  }

  /// Lays a cable.
  void bind(LinkSocket& other) {
    tx.bind(other.rx);
    other.tx.bind(rx);
    if (&clock_ != &other.clock_) return;
    twin_ = &other;
    other.twin_ = this;
    far_end_ = other.inside_;
    other.far_end_ = inside_;
  }
  void deliver_to(LinkEnd& inside) {
    inside_ = &inside;
    if (twin_ != nullptr) twin_->far_end_ = &inside;
  }
  /// Null unless it can be called directly.
  const LinkEnd* far_end() const { return far_end_; }

  bool offer(PacketPtr& packet, Arrival arrival) override {
    if (far_end_ != nullptr) return far_end_->offer(packet, arrival);
    LinkTransfer transfer{&packet, arrival};
    return tx->nb_transport_fw(transfer, phase_, no_delay_) == tlm::TLM_COMPLETED;
  }
  void resume() override {
    if (far_end_ != nullptr) return far_end_->resume();
    LinkTransfer nothing;
    rx->nb_transport_bw(nothing, phase_, no_delay_);
  }

 private:
  tlm::tlm_sync_enum nb_transport_fw(LinkTransfer& transfer, tlm::tlm_phase&,
                                     sc_core::sc_time&) override {
    const KernelClock::Visit visit(clock_);
    return inside_->offer(*transfer.packet, transfer.arrival) ? tlm::TLM_COMPLETED
                                                              : tlm::TLM_ACCEPTED;
  }
  tlm::tlm_sync_enum nb_transport_bw(LinkTransfer&, tlm::tlm_phase&, sc_core::sc_time&) override {
    const KernelClock::Visit visit(clock_);
    inside_->resume();
    return tlm::TLM_COMPLETED;
  }
  void b_transport(LinkTransfer&, sc_core::sc_time&) override {
    SC_REPORT_ERROR("hcasim/link", "a link takes non-blocking transport only");
  }
  bool get_direct_mem_ptr(LinkTransfer&, tlm::tlm_dmi&) override { return false; }
  unsigned transport_dbg(LinkTransfer&) override { return 0; }
  void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override {}

  KernelClock& clock_;
  // A transfer carries its own times, and has one phase.
  tlm::tlm_phase phase_ = tlm::BEGIN_REQ;
  sc_core::sc_time no_delay_;
};

}  // namespace hcasim
