#include "model/ethernet/frame_headers.hpp"
#include "runner/steps/kinds.hpp"

namespace hcasim::runner {
namespace {

enum class RandomSlot : uint8_t { cqe_writer, doorbell, port, send_queue, peer };

const Choices& slot_names() {
  static const Choices names{
      "slot",
      "",
      {{"cqe_writer", 0}, {"doorbell", 1}, {"port", 2}, {"send_queue", 3}, {"peer", 4}}};
  return names;
}

struct RandomStep : Step {
  RandomSlot slot{};
  uint64_t jobs = 10'000;
  std::optional<uint32_t> cqs;
  std::optional<uint32_t> queues;
  std::optional<uint32_t> longest_frame;
  std::optional<uint32_t> backpressure;

  std::string_view slot_name() const { return slot_names().name_of(raw(slot)); }

  void review(Review& review) const override {
    if (cqs && slot != RandomSlot::cqe_writer)
      review.pointless(place, "cqs: this is for the slot cqe_writer; delete it");
    if (queues && slot != RandomSlot::send_queue)
      review.pointless(place, "queues: this is for the slot send_queue; delete it");
    if (longest_frame && slot != RandomSlot::port)
      review.pointless(place, "longest_frame: this is for the slot port; delete it");
  }
  void declare(Needs& needs) const override { needs.slots.push_back(slot_name()); }
  Action prepare(Run& run) const override {
    const RandomWork work{slot_name(),
                          jobs,
                          cqs.value_or(5000),
                          queues.value_or(5000),
                          longest_frame.value_or(200),
                          backpressure,
                          run.hooks.restart_time_limit};
    return [work, &run] {
      for (const auto& observer : run.observers) observer->stress(work, run.profile());
    };
  }
};

// clang-format off
const Table& random_keys() {
  using S = RandomStep;
  static const Table table = Keys<S>("random", "Gives a new instance of each RTL block in a slot random work, by the seed, and compares it with the model. Without such a block the run is skipped.")
    .shorthand("slot")
    .required("slot", &S::slot, type::choice(slot_names()), "Whose blocks")
    .key("jobs", &S::jobs, type::integer(1), "Completions, BAR writes, WQEs, messages, or frames in each direction")
    .key("cqs", &S::cqs, type::integer(1, 1 << 20), "For `cqe_writer`: open this many, if the block holds them; 5000 by default")
    .key("queues", &S::queues, type::integer(1, 1 << 20), "For `send_queue`: open this many, if the block holds them; 5000 by default")
    .key("longest_frame", &S::longest_frame, type::size(ethernet::kHeaderSize, kMaxFrame), "For `port`: the frames have each size up to this in turn; 200 by default")
    .key("backpressure", &S::backpressure, type::integer(0, 100), "The percentage of transfers that are held up, unless `--backpressure` is given; 50 by default");
  return table;
}
// clang-format on

}  // namespace

void add_random_steps(StepKinds& kinds) { kinds.push_back(step_kind<RandomStep>(random_keys)); }

}  // namespace hcasim::runner
