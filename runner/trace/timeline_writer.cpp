#include "runner/trace/timeline_writer.hpp"

#include <fmt/core.h>

#include "model/wire/packet.hpp"
#include "runner/output/escape.hpp"

namespace hcasim::runner {
namespace {

/// Viewers take a thread whose id equals its process's for the process itself.
constexpr uint32_t kFirstThread = 10'000;

/// The fabric is process 1.
uint32_t process_of(NodeId node) { return node + 2; }

std::string_view track_name(size_t track) {
  return track < kLegNames.size() ? kLegNames[track] : kLineKindNames[track - kLegNames.size()];
}

std::string_view slice_name(const Event& event) {
  if (const auto* packet = std::get_if<PacketEvent>(&event.data)) {
    return packet->packet->is_frame() ? "frame" : traits(packet->packet->transport.type).name;
  }
  if (const auto* why = std::get_if<ReasonEvent>(&event.data)) return info(why->reason.cause).name;
  if (const auto* state = std::get_if<QpStateEvent>(&event.data)) return name(state->to);
  if (const auto* eqe = std::get_if<EqeEvent>(&event.data)) return name(eqe->eqe.type);
  if (const auto* dma = std::get_if<DmaEvent>(&event.data)) return dma->is_write ? "write" : "read";
  return name(kind_of(event));
}

}  // namespace

TimelineWriter::TimelineWriter(const std::filesystem::path& path, const Subject& subject,
                               LineKinds kinds)
    : file_(path, "the timeline"),
      names_(subject.names),
      kinds_(kinds),
      text_(subject),
      tracker_(subject.family.cqe, [this](const TrackedRequest& done) { write_request(done); }) {
  file_.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
  for (NodeId node = kFabricNode; node != names_.hosts().size(); ++node) {
    file_.write(fmt::format(R"({}{{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})",
                            node == kFabricNode ? "\n" : ",\n", process_of(node),
                            json_string(names_.host(node))));
  }
}

void TimelineWriter::on_event(const Event& event) {
  tracker_.on_event(event);
  const LineKind kind = kind_of(event);
  // The slices of requests show these already.
  if (kind == LineKind::post || kind == LineKind::poll || kind == LineKind::wqe ||
      kind == LineKind::doorbell || !kinds_.selects(event)) {
    return;
  }
  const Time duration = kind == LineKind::tx ? std::get<PacketEvent>(event.data).duration : 0;
  const std::string_view line = text_.line(event);
  start_slice(event.node, kLegNames.size() + raw(kind), event.time, event.time + duration)
      << R"("name":")" << slice_name(event) << R"(","args":{"event":)"
      << JsonString{line.substr(line.find_first_not_of(' '))} << "}}";
  file_.write(slice_.view());
}

void TimelineWriter::finish() {
  tracker_.finish();
  file_.write("\n]}\n");
  file_.close();
}

void TimelineWriter::write_request(const TrackedRequest& request) {
  // Slices that start together are read in no certain order, which would break the flow. So a leg
  // that took no time is left out, unless it is the last.
  struct Span {
    size_t leg;
    Time from, to;
  };
  std::array<Span, kLegNames.size()> spans;
  size_t count = 0;
  request.for_each_leg([&](size_t leg, Time from, Time to) {
    if (count != 0 && spans[count - 1].from / kNanosecond == from / kNanosecond) --count;
    spans[count++] = {leg, from, to};
  });

  members_.clear();
  members_ << R"("name":")" << request.opcode;
  if (request.wr_id) members_ << ' ' << *request.wr_id;
  members_ << R"(","args":{"qp":)" << JsonString{names_.qp(request.node, request.qpn)}
           << R"(,"bytes":)" << request.length << R"(,"failed":)"
           << (request.failed ? "true}" : "false}");
  if (count > 1) members_ << R"(,"bind_id":"0x)" << Hex{++requests_} << '"';
  for (size_t i = 0; i < count; ++i) {
    start_slice(request.node, spans[i].leg, spans[i].from, spans[i].to) << members_.view();
    if (i != 0) slice_ << R"(,"flow_in":true)";
    if (i + 1 != count) slice_ << R"(,"flow_out":true)";
    file_.write((slice_ << '}').view());
  }
}

TextBuffer& TimelineWriter::start_slice(NodeId node, size_t track, Time from, Time to) {
  // Perfetto counts whole nanoseconds. Rounded there, neighbours could come to overlap.
  const Time start = from / kNanosecond;
  const Time duration = to / kNanosecond - start;
  const uint32_t thread = thread_for(node, track, start, start + duration);
  slice_.clear();
  return slice_ << ",\n"
                   R"({"ph":"X","cat":")"
                << track_name(track) << R"(","pid":)" << process_of(node) << R"(,"tid":)" << thread
                << R"(,"ts":)" << Thousandths{start} << R"(,"dur":)" << Thousandths{duration}
                << ',';
}

uint32_t TimelineWriter::thread_for(NodeId node, size_t track, Time from, Time to) {
  auto& rows = tracks_[node][track].rows;
  uint32_t thread = 0;
  if (!rows.empty() && rows.top().first <= from) {
    thread = rows.top().second;
    rows.pop();
  } else {
    thread = kFirstThread + threads_++;
    file_.write(fmt::format(R"(,
{{"ph":"M","name":"thread_name","pid":{0},"tid":{1},"args":{{"name":"{2}"}}}},
{{"ph":"M","name":"thread_sort_index","pid":{0},"tid":{1},"args":{{"sort_index":{3}}}}})",
                            process_of(node), thread, track_name(track), track));
  }
  rows.emplace(to, thread);
  return thread;
}

}  // namespace hcasim::runner
