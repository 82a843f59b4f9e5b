#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "firmware_if/fabric_port.hpp"
#include "firmware_if/formats/family.hpp"
#include "model/sim/time.hpp"

// The one stream of events that traces, captures, timelines and checks listen to.
// Spans and pointers in an event are valid only during the call.
namespace hcasim {

struct Packet;

/// Software posted a request. Raised by whoever calls the provider.
struct PostEvent {
  /// The QP, or the SRQ if `shared`.
  uint32_t queue;
  bool is_send;
  bool shared;
  uint64_t wr_id;
  /// As verbs calls it.
  std::string_view opcode;
  uint64_t length;
};

/// A doorbell reached the adapter.
struct DoorbellEvent {
  Doorbell doorbell;
};

/// The adapter took up a send WQE, for the first time.
struct WqeEvent {
  Qpn qpn;
  uint16_t index;
  const SendWqe* wqe;
  ConstBytes bytes;
  bool blueflame;
  /// When the WQE is inside the adapter and decoded.
  Time ready;
  /// The PSNs that it takes, which for a read are those of its responses.
  Psn first_psn{};
  uint32_t packets = 0;
};

enum class DmaPurpose : uint8_t { wqe, record, payload, cqe, eqe, command };

/// The adapter started a transfer over PCIe.
struct DmaEvent {
  bool is_write;
  DmaPurpose purpose;
  BusAddress address;
  uint32_t length;
};

/// A packet's first bit left an adapter, or the adapter acts on one that came in.
struct PacketEvent {
  bool outbound;
  const Packet* packet;
  /// How long it occupies the wire.
  Time duration;
};

/// A CQE became visible in host memory.
struct CqeEvent {
  Cqn cqn;
  /// The producer index, not reduced to the ring's size.
  uint32_t index;
  /// The whole ring entry.
  ConstBytes entry;
  CqeSetting setting;
};

/// An EQE became visible in host memory.
struct EqeEvent {
  Eqn eqn;
  Eqe eqe;
};

/// The provider returned a completion. Raised by whoever calls the provider.
struct PollEvent {
  Cqn cqn;
  Qpn qpn;
  uint64_t wr_id;
  /// As verbs calls them; `opcode` is empty unless the status is "success".
  std::string_view status;
  std::string_view opcode;
  uint32_t byte_len;
};

struct QpStateEvent {
  Qpn qpn;
  QpState from;
  QpState to;
};

/// The firmware finished a command.
struct CommandEvent {
  uint16_t opcode;
  std::string_view name;
  CommandStatus status;
};

/// What a packet's headers tell of who sent it.
struct PacketOrigin {
  /// A LID, or on Ethernet a MAC address.
  uint64_t address;
  /// 0 unless it is a datagram or a DC request.
  Qpn qpn;
  bool is_response;

  auto operator<=>(const PacketOrigin&) const = default;
};

/// Something went wrong, and why.
struct ReasonEvent {
  enum class Effect : uint8_t {
    /// An error CQE follows for the WQE at `wqe_index`, in the order of these events.
    send_completion,
    receive_completion,
    /// The responder answers with a NAK.
    refusal,
    drop,
    /// From the queue checks. The adapter goes on as hardware would.
    warning,
  };
  Effect effect;
  Qpn qpn;
  uint16_t wqe_index;
  Reason reason;
  /// The send WQE, where its own bytes are at fault.
  std::vector<uint8_t> wqe;
  /// Of a dropped or refused packet, where its sender may retry.
  std::optional<PacketOrigin> origin;
};

/// Bytes from the wire are on their way to their place in a program's memory.
struct PayloadEvent {
  /// The part of the QP that they came to. Each part places its payload in order.
  enum class Taker : uint8_t { responder, requester, atomics };

  Qpn qpn;
  Taker taker;
  /// Of the region, behind any window or indirect key.
  uint32_t key;
  uint64_t address;
  ConstBytes data;
  /// They travel in the CQE, and the provider copies them to the address.
  bool in_cqe = false;
  /// At a DCT, where each initiator's payload has an order of its own: its link address and QP.
  std::optional<std::pair<uint64_t, Qpn>> initiator;
};

/// An RTL block at a port put out a frame that it had made or changed.
struct BlockFrameEvent {
  bool to_adapter;
  const Packet* packet;
  ConstBytes frame;
};

/// An atomic's reply goes into its CQE, where it is big-endian. Traces have no line for this.
struct AtomicInCqeEvent {
  Qpn qpn;
};

// Traces have no lines for these either.

/// A packet has joined or left a lane's queue at the output of a switch.
struct QueueEvent {
  FabricPort port;
  uint8_t lane;
  uint64_t bytes;
};

/// The far end has stopped this port from sending in a lane, by a pause or for want of credit, or
/// lets it go on.
struct PauseEvent {
  FabricPort port;
  uint8_t lane;
  bool paused;
};

/// A pause frame or a flow control packet left the port.
struct LinkFrameEvent {
  FabricPort port;
  const Packet* frame;
};

/// A switch marked the packet as having met congestion.
struct MarkEvent {
  FabricPort port;
  const Packet* packet;
};

/// A QP sent a congestion notification packet, or acted on one.
struct CnpEvent {
  Qpn qpn;
  bool sent;
};

/// What a QP may send has changed. While it is idle, that shows only when it next sends.
struct RateEvent {
  Qpn qpn;
  double gbps;
};

using EventData = std::variant<PostEvent, DoorbellEvent, WqeEvent, DmaEvent, PacketEvent, CqeEvent,
                               EqeEvent, PollEvent, QpStateEvent, CommandEvent, ReasonEvent,
                               PayloadEvent, BlockFrameEvent, AtomicInCqeEvent, QueueEvent,
                               PauseEvent, LinkFrameEvent, MarkEvent, CnpEvent, RateEvent>;

/// A host with its adapter, numbered from 0.
using NodeId = uint32_t;
/// The source of events from switches and cables.
inline constexpr NodeId kFabricNode = ~NodeId{0};

struct Event {
  Time time;
  NodeId node;
  EventData data;
};

/// A set of kinds of event: a bit for each alternative of EventData.
using EventKinds = uint32_t;
inline constexpr EventKinds kAllEvents = (1U << std::variant_size_v<EventData>)-1;
template <class... Kinds>
inline constexpr EventKinds kEventKinds = ((1U << EventData(Kinds{}).index()) | ...);

class Listener {
 public:
  virtual ~Listener() = default;
  /// Events come in the order of their times.
  virtual void on_event(const Event& event) = 0;
};

class EventStream {
 public:
  /// The listener must outlive the simulation's last event.
  void subscribe(Listener& listener, EventKinds kinds = kAllEvents) {
    subscriptions_.push_back({&listener, kinds});
    wanted_ |= kinds;
  }
  /// It may be called during an event.
  void unsubscribe(const Listener& listener) {
    wanted_ = 0;
    for (Subscription& each : subscriptions_) {
      if (each.listener == &listener) each.kinds = 0;
      wanted_ |= each.kinds;
    }
  }

  template <class Kind>
  bool wants() const {
    return (wanted_ & kEventKinds<Kind>) != 0;
  }

  /// With no listener this is one test of a bit: the compiler builds the event only behind it.
  template <class Kind>
  [[gnu::always_inline]] void emit(Time time, NodeId node, const Kind& data) const {
    if (wants<Kind>()) [[unlikely]] {
      publish({time, node, data});
    }
  }

 private:
  struct Subscription {
    Listener* listener;
    EventKinds kinds;
  };

  [[gnu::cold]] void publish(const Event& event) const {
    for (const auto& [listener, kinds] : subscriptions_) {
      if ((kinds >> event.data.index() & 1) != 0) listener->on_event(event);
    }
  }

  std::vector<Subscription> subscriptions_;
  EventKinds wanted_ = 0;
};

}  // namespace hcasim
