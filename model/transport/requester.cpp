#include "model/transport/requester.hpp"

#include "model/ethernet/outgoing_frame.hpp"
#include "model/transport/request_packet.hpp"

namespace hcasim {
namespace {

/// Half the PSN space: more packets in flight would make old and new PSNs look alike.
constexpr uint64_t kMaxUnacknowledged = 1U << 23;
/// A Q_Key with this bit, in a WQE, stands for the QP's own.
constexpr uint32_t kControlledQkey = 1U << 31;

}  // namespace

Requester::Requester(Endpoint& qp, Owner& owner, Shared& shared, PageMap& pages)
    : Sender(qp.port.arbiter),
      units_(qp.units),
      qp_(qp),
      owner_(owner),
      shared_(shared),
      queue_(*units_.profile.family, units_.dma, qp.context, pages),
      retry_timer_(units_.scheduler, Callback<>::to<&Requester::on_timer>(this),
                   Timer::Kind::timeout),
      pause_(units_.scheduler, Callback<>::to<&Requester::retire>(this)) {
  if (units_.profile.queue_checks && qp.context.has_send_queue) {
    checks_ = std::make_unique<SendChecks>(*units_.profile.family, units_.dma, units_.reporter,
                                           qp.number, qp.context, pages);
  }
}

void Requester::start() {
  first_psn_ = qp_.context.send_psn;
  start_in(qp_.lane());
}

void Requester::ring(const Doorbell& doorbell) {
  if (shared_.block == nullptr) [[likely]] {
    queue_.ring(doorbell);
  } else {
    if (!source_) open_in_block();
    source_->ring(doorbell);
  }
  if (qp_.flushes_sends()) return flush();
  const QpState state = qp_.context.state;
  rung_too_early_ = state == QpState::init || state == QpState::rtr;
  if (rung_too_early_) [[unlikely]] {
    return units_.reporter.drop(qp_.number, {Cause::doorbell_before_rts, {raw(state)}});
  }
  ask_for_turn();
}

void Requester::check_doorbell(const Doorbell& doorbell) {
  if (!checks_ || qp_.context.state != QpState::rts) return;
  const uint16_t head = source_ ? source_->head() : queue_.head();
  checks_->on_doorbell(doorbell, requests_.empty() ? head : requests_.front().wqe_index);
}

bool Requester::take_turn() {
  if (waiting_for_receiver_ || pause_.lasts() || (!loaded_ && !load())) return false;
  Request& request = requests_[cursor_];
  if (request.failed) return false;
  if (!request.started && (!may_start(request) || pause_.extend_to(earliest_start(request))))
    return false;
  if (request.packets != 0 && pause_.wait_for(qp_.limiter())) return false;

  const bool first_time = !std::exchange(request.started, true);
  if (first_time && returns_data(request.operation)) ++reads_outstanding_;
  if (request.packets != 0 || first_time) {
    if (const Fault fault =
            request.packets != 0 ? send_packet(request) : run_locally(current_.wqe)) {
      const Time keys_checked =
          request.packets != 0 ? units_.timing.check_keys(current_.wqe, wqe_ready_) : wqe_ready_;
      fail_current(request, *fault, keys_checked);
      return false;
    }
  }
  if (next_ < request.end()) return true;

  ++cursor_;
  loaded_ = false;
  if (request.packets == 0) retire();
  return cursor_ < requests_.size() || rung();
}

/// Makes the request at the cursor the current one.
bool Requester::load() {
  if (cursor_ == requests_.size()) return fetch_new();
  Request& request = requests_[cursor_];
  if (request.failed) return false;
  const Fault fault = reload(request, current_);
  time_wqe(false);
  if (fault) {
    fail_current(request, *fault, wqe_ready_);
    return false;
  }
  loaded_ = true;
  return true;
}

bool Requester::fetch_new() {
  SendQueue::Fetched fetched;
  if (qp_.context.state != QpState::rts || halted_ || rung_too_early_ || !take_wqe(fetched))
    return false;
  time_wqe(fetched.blueflame);
  put_off_until_ = units_.timing.put_off(Jitter::Place::request);

  if (checks_) [[unlikely]] {
    checks_->on_fetch(fetched.index, current_.buffer.bytes());
  }
  const SendWqe& wqe = current_.wqe;
  Fault& fault = fetched.fault;
  if (!fault) {
    units_.reporter.emit(WqeEvent{qp_.number, fetched.index, &wqe, current_.buffer.bytes(),
                                  fetched.blueflame, units_.scheduler.since_origin(wqe_ready_),
                                  psn_of(assigned_), packets_of(wqe)});
    fault = check_lengths(wqe);
  }
  if (const auto syndrome = shared_.faults.occur(qp_.number))
    fault = {Cause::injected, {raw(*syndrome)}};

  Request& request = requests_.extend();
  request = {.first = assigned_};
  request.wqe_index = fetched.index;
  request.opcode = wqe.opcode;
  request.operation = wqe.operation;
  request.signaled = wqe.signaled;
  if (fault) {
    fail_current(request, *fault, wqe_ready_);
    return false;
  }
  if (!is_local(wqe.operation)) {
    request.length = wqe.data.length;
    request.packets = packets_of(wqe);
    assigned_ = request.end();
  }
  loaded_ = true;
  return true;
}

void Requester::time_wqe(bool blueflame) {
  wqe_ready_ = units_.timing.take_wqe(qp_.number, blueflame ? 0 : current_.buffer.bytes().size());
  wqes_ready_ = std::max(wqes_ready_, wqe_ready_);
}

inline uint32_t Requester::packets_of(const SendWqe& wqe) const {
  if (is_local(wqe.operation)) return 0;
  if (wqe.segment_size == 0) return qp_.packets_for(wqe.data.length);
  return std::max<uint64_t>(1, divide_up(wqe.data.length - wqe.inline_header, wqe.segment_size));
}

Fault Requester::check_lengths(const SendWqe& wqe) const {
  if (is_local(wqe.operation)) return std::nullopt;
  if (returns_data(wqe.operation) && wqe.data.has_inline)
    return Reason{Cause::inline_response_buffer};
  if (is_atomic(wqe.operation) && wqe.data.length != wqe.atomic_size()) {
    return Reason{Cause::atomic_length, {wqe.data.length, wqe.atomic_size()}};
  }
  const QpContext& context = qp_.context;
  if (context.service == Service::raw) [[unlikely]] {
    const size_t longest = std::min<size_t>(qp_.mtu(), qp_.port.longest_frame);
    const uint64_t frame =
        (wqe.vlan_tag ? ethernet::kTagSize : 0) +
        (wqe.segment_size == 0
             ? wqe.data.length
             : std::min<uint64_t>(wqe.data.length, wqe.inline_header + wqe.segment_size));
    if (frame > longest) return Reason{Cause::message_too_long, {frame, longest}};
  }
  const uint64_t longest = is_connected(context.service) || wqe.segment_size != 0
                               ? uint64_t{1} << context.log_max_message
                               : qp_.mtu();
  if (wqe.data.length > longest) return Reason{Cause::message_too_long, {wqe.data.length, longest}};
  return std::nullopt;
}

Fault Requester::reload(const Request& request, Loaded& loaded) {
  if (Fault fault = queue_.read(request.wqe_index, loaded.buffer)) return fault;
  const SendWqe& wqe = loaded.wqe;
  if (is_fault(decode(loaded)) || is_fault(check_lengths(wqe)) ||
      wqe.operation != request.operation ||
      (!is_local(wqe.operation) && wqe.data.length != request.length) ||
      packets_of(wqe) != request.packets) {
    return Reason{Cause::wqe_changed};
  }
  return std::nullopt;
}

bool Requester::may_start(const Request& request) const {
  if (qp_.context.state != QpState::rts || request.end() - acknowledged_ > kMaxUnacknowledged)
    return false;
  if (current_.wqe.fence && reads_outstanding_ != 0) return false;
  if (qp_.context.service == Service::dc) [[unlikely]] {
    // A DCI has one target at a time.
    if (cursor_ != 0 && request.packets != 0 && !dc_.leads_to(qp_.context, current_.wqe))
      return false;
  }
  if (returns_data(request.operation))
    return reads_outstanding_ >> qp_.context.log_max_reads_out == 0;
  // A key changes only after the requests before it are done.
  return request.packets != 0 || request.operation == Operation::nop || cursor_ == 0;
}

/// Packets are built ahead of their time, but what the adapter does by itself is done at it.
Time Requester::earliest_start(const Request& request) const {
  const Time start = std::max(put_off_until_, current_.wqe.fence ? responses_land_at_ : 0);
  return request.packets == 0 ? std::max(start, wqe_ready_) : start;
}

Fault Requester::run_locally(const SendWqe& wqe) {
  if (wqe.operation == Operation::bind)
    return units_.memory.keys.bind(wqe.key_update, qp_.accessor());
  if (wqe.operation == Operation::invalidate)
    return units_.memory.keys.invalidate(wqe.key_update, qp_.accessor());
  return wqe.operation == Operation::configure_key ? configure_key(wqe) : std::nullopt;
}

/// What the translations mean depends on the key, so they are read only now.
Fault Requester::configure_key(const SendWqe& wqe) {
  KeyChange change = wqe.key_change;
  KeyTable& keys = units_.memory.keys;
  const KeyContext* key = keys.context_of(index_of(change.key));
  if (key != nullptr && wqe.data.length != 0) {
    std::vector<uint8_t> entries(wqe.data.length);
    // An indirect key maps no more than this at once.
    for (size_t at = 0; at < entries.size(); at += kMaxMtu) {
      const Bytes part = Bytes(entries).subspan(at, std::min<size_t>(kMaxMtu, entries.size() - at));
      if (change.reads_bus) {
        if (!units_.dma.read(wqe.data.entries.front().address + at, part, DmaPurpose::payload))
          return Reason{Cause::gather_bus_fault, {0, change.key}};
      } else if (Fault fault = units_.memory.gather(qp_.accessor(), wqe.data,
                                                    current_.buffer.bytes(), at, part)) {
        return fault;
      }
    }
    if (!units_.profile.family->decode_translations(entries, *key, change))
      return Reason{Cause::malformed_key_list};
  }
  const QpContext& context = qp_.context;
  return keys.configure(change,
                        {context.pd, context.privileged, context.role == QpRole::registration});
}

Fault Requester::send_packet(const Request& request) {
  const QpContext& context = qp_.context;
  const SendWqe& wqe = current_.wqe;
  if (wqe.segment_size != 0) [[unlikely]] {
    return send_segment(request);
  }
  const uint64_t offset = (next_ - request.first) << context.log_mtu;
  // One packet asks for all that is left of a read, and takes the PSNs of its responses.
  const bool asks_for_data = returns_data(wqe.operation);
  const uint64_t after = asks_for_data ? request.end() : next_ + 1;
  const bool last = after == request.end();
  const size_t size = asks_for_data ? 0 : std::min<uint64_t>(qp_.mtu(), request.length - offset);

  PacketPtr packet = qp_.make_packet(size);
  Transport& header = packet->transport;
  header.psn = psn_of(next_);
  header.ack_request =
      qp_.reliable() && (last || (after - request.first) % (1U << context.log_ack_interval) == 0);
  fill_request_headers(wqe, offset, last, header);
  if (context.service == Service::ud) {
    if (Fault fault = qp_.port.addresses.fill_route(wqe.path, packet->route)) return fault;
    if (wqe.source_gid) packet->route.sgid = *wqe.source_gid;
    header.destination = wqe.remote_qpn;
    header.source = qp_.source_number();
    header.qkey = (wqe.qkey & kControlledQkey) != 0 ? context.qkey : wqe.qkey;
  } else if (context.service == Service::dc) [[unlikely]] {
    if (Fault fault =
            dc_.address(qp_, shared_.last_dc_connection, wqe, psn_of(acknowledged_), *packet))
      return fault;
  }
  if (Fault fault = units_.memory.gather(qp_.accessor(), wqe.data, current_.buffer.bytes(), offset,
                                         packet->payload)) {
    return fault;
  }
  if (context.service == Service::raw) [[unlikely]] {
    if (Fault fault = ethernet::finish_frame(qp_.number, context, wqe, packet)) return fault;
  }

  launch(std::move(packet), offset, size, after, last);
  return std::nullopt;
}

/// One frame of a large send.
Fault Requester::send_segment(const Request& request) {
  const SendWqe& wqe = current_.wqe;
  const auto index = static_cast<uint32_t>(next_ - request.first);
  const uint64_t offset = wqe.inline_header + uint64_t{index} * wqe.segment_size;
  const size_t size = std::min<uint64_t>(wqe.segment_size, request.length - offset);
  const bool last = next_ + 1 == request.end();
  PacketPtr packet = qp_.make_packet(wqe.inline_header + size);
  packet->transport.psn = psn_of(next_);
  for (const auto& [from, part] : {std::pair(uint64_t{0}, packet->payload.first(wqe.inline_header)),
                                   std::pair(offset, packet->payload.last(size))}) {
    if (Fault fault =
            units_.memory.gather(qp_.accessor(), wqe.data, current_.buffer.bytes(), from, part))
      return fault;
  }
  const ethernet::Segment segment{index, index * wqe.segment_size, last};
  if (Fault fault = ethernet::finish_frame(qp_.number, qp_.context, wqe, packet, segment))
    return fault;
  launch(std::move(packet), offset, size, next_ + 1, last);
  return std::nullopt;
}

[[gnu::always_inline]] inline void Requester::launch(PacketPtr packet, uint64_t offset, size_t size,
                                                     uint64_t after, bool last) {
  const QpContext& context = qp_.context;
  const SendWqe& wqe = current_.wqe;
  const Time ready = units_.timing.build_request(qp_.number, wqe, offset, size, wqe_ready_);
  const Path& path = context.service == Service::ud ? wqe.path : context.path;
  pause_.follow(qp_.limiter(), path, *packet);
  next_ = after;
  sent_ = std::max(sent_, after);
  last_ticket_ = qp_.port.send(std::move(packet), ready, this);
  if (qp_.reliable()) {
    packets_ready_ = std::max(packets_ready_, ready);
    restart_timer();
  } else if (last) {
    qp_.port.report_departure(last_ticket_);
  }
}

}  // namespace hcasim
