#pragma once

#include <fmt/ranges.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "driver_shim/client/kernel_link.hpp"
#include "driver_shim/cm/channel.hpp"
#include "driver_shim/uverbs/methods/methods.hpp"
#include "runner/testbed/fresh_kernel.hpp"
#include "runner/testbed/hardware.hpp"
#include "tests/fuzz/support/arena.hpp"
#include "tests/fuzz/support/require.hpp"
#include "tests/fuzz/support/two_hosts.hpp"

namespace hcasim::fuzz {

/// Stands before each call. With no lengths to keep right, calls survive being cut and spliced.
inline constexpr std::array<uint8_t, 4> kCallMark{'C', 'A', 'L', 'L'};

/// A call is one of these, then which file or channel it is for, and then its body.
enum class Action : uint8_t {
  /// The body is put at `kBodyAt`, which is the argument.
  ioctl,
  find_neighbour,
  read_clock,
  watch_doorbells,
  cm_write,
  /// The body starts with four bytes that say where the rest goes.
  store,
  ring,
  wait,
  close_file,
  close_channel,
  set_link,
  kill_adapter,
  count,
};

inline constexpr uint64_t kBodyAt = Arena::kStart;

/// Counts the objects that firmware has, by its commands.
class Census : public Listener {
 public:
  void on_event(const Event& event) override {
    const auto& [opcode, name, status] = std::get<CommandEvent>(event.data);
    // Flow tables stay for the next flow.
    if (status != CommandStatus::ok || name == "create_flow_table") return;
    const std::string_view verb = name.substr(0, name.find('_'));
    const std::string_view kind = name.substr(verb.size());
    if (verb == "create" || verb == "alloc" || verb == "sw2hw") objects.insert(kind);
    if (verb == "destroy" || verb == "dealloc" || verb == "hw2sw") {
      require(!objects.extract(kind).empty(), "the kernel's own objects stay");
    }
  }

  /// The kind of each, as in "_qp".
  std::multiset<std::string_view> objects;
};

/// Two new adapters, and a process that may open the first twice and the second once.
class Session {
 public:
  /// Bits of the number that chooses the hardware.
  static constexpr uint8_t kMlx4 = 1, kEthernet = 2, kKinds = 4;

  explicit Session(uint8_t kind) : hardware_(spec_of(kind), events_) {
    // The kernel keeps these once it has made them.
    QpContext unused;
    for (shim::IbDevice* device : hardware_.devices()) {
      device->lend_placeholders(unused);
      device->open_qp1();
    }
    events_.subscribe(census_, kEventKinds<CommandEvent>);
  }

  ~Session() {
    channels_.clear();
    for (std::optional<shim::File>& file : files_) file.reset();
    wait();
    require(arena.pins() == 0, "closed files keep no memory pinned");
    require(killed_ || census_.objects.empty(),
            fmt::format("closed files leave nothing in the adapter, such as {}", census_.objects));
    for (const shim::IbDevice* device : hardware_.devices()) {
      require(device->cqs.empty() && device->srqs.empty() && device->qps.empty() &&
                  device->memory_in_use.empty() && device->shared_xrcds.empty(),
              "closed files leave nothing in the kernel");
    }
  }

  /// Returns 0 or an errno.
  int call(ConstBytes bytes) {
    if (bytes.size() < 2) return EINVAL;
    const auto action = static_cast<Action>(bytes[0] % raw(Action::count));
    return shim::errno_of([&] { perform(action, bytes[1], bytes.subspan(2)); });
  }

  Arena arena;

 private:
  static const runner::TestbedSpec& spec_of(uint8_t kind) {
    return two_hosts((kind & kMlx4) == 0,
                     (kind & kEthernet) != 0 ? LinkType::ethernet : LinkType::infiniband);
  }

  static NodeId host_of(uint8_t which) { return which % 3 / 2; }

  shim::File& file(uint8_t which) {
    std::optional<shim::File>& slot = files_[which % files_.size()];
    return slot ? *slot : slot.emplace(hardware_.device(host_of(which)), arena);
  }

  shim::CmChannel& channel(uint8_t which) {
    const int number = which % 2;
    if (!channels_.contains(number))
      channels_.emplace(number, std::make_unique<shim::CmChannel>(connections_, arena));
    return *channels_[number];
  }

  void wait() {
    for (std::optional<shim::File>& file : files_) {
      if (file) file->collect_doorbells();
    }
    hardware_.scheduler().advance_to(hardware_.scheduler().now() + 20 * kMicrosecond);
  }

  void perform(Action action, uint8_t which, ConstBytes body) {
    const auto ioctl = [&](unsigned long request) {
      arena.write(kBodyAt, body);
      if (const int error = serve_ioctl(file(which), request, kBodyAt)) shim::fail(error);
    };
    const auto place = [&] {
      shim::require(body.size() >= 4);
      return be32(0).get<uint32_t>(body);
    };
    switch (action) {
      case Action::ioctl: return ioctl(RDMA_VERBS_IOCTL);
      case Action::find_neighbour: return ioctl(shim::kNeighbourIoctl);
      case Action::read_clock: return ioctl(shim::kClockIoctl);
      case Action::watch_doorbells: return ioctl(shim::kWatchIoctl);
      case Action::cm_write:
        arena.write(kBodyAt, body);
        return channel(which).write(kBodyAt, body.size(), channels_);
      case Action::store: {
        const uint32_t address = place();
        return shim::require(arena.write(address, body.subspan(4)), EFAULT);
      }
      case Action::ring: {
        const uint32_t offset = place();
        return file(which).ring(offset, body.subspan(4));
      }
      case Action::close_file: return files_[which % files_.size()].reset();
      case Action::close_channel: return shim::require(channels_.erase(which % 2) != 0, EBADF);
      case Action::set_link: hardware_.adapter(host_of(which)).set_link(which < 3); return;
      case Action::kill_adapter:
        killed_ = true;
        hardware_.adapter(host_of(which)).fail_fatally();
        return wait();
      default: return wait();
    }
  }

  runner::FreshKernel kernel_;
  Census census_;
  EventStream events_;
  runner::Hardware hardware_;
  shim::ConnectionManager connections_{[] { return shim::Picoseconds{}; }, hardware_.devices()};
  std::array<std::optional<shim::File>, 3> files_;
  shim::CmChannels channels_;
  bool killed_ = false;
};

}  // namespace hcasim::fuzz
