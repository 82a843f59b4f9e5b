// Any bytes as messages of QEMU's x-pci-proxy-dev, to an adapter in a guest with a little RAM.

#include "runner/vm/pci_proxy.hpp"

#include <linux/pci_regs.h>
#include <sys/socket.h>

#include "driver_shim/descriptors/memory_file.hpp"
#include "driver_shim/descriptors/socket.hpp"
#include "firmware_if/mlx5/bar.hpp"
#include "runner/testbed/fresh_kernel.hpp"
#include "runner/testbed/network.hpp"
#include "runner/vm/channel.hpp"
#include "tests/fuzz/support/adapter/script.hpp"
#include "tests/fuzz/support/require.hpp"
#include "tests/fuzz/support/two_hosts.hpp"

namespace hcasim::fuzz {
namespace {

/// QEMU's MPQemuCmd. A step's bytes are the body, and its operand is added to the stated size.
enum class Message : uint8_t {
  memory_map,
  reply,
  write_config,
  read_config,
  write_bar,
  read_bar,
  interrupt_line,
  reset,
  /// No message: the guest stores the bytes in its RAM, at the operand.
  store = 16,
};

struct Header {
  uint64_t kind;
  uint64_t size;
};

constexpr uint64_t kRamStart = 0x4000'0000;
constexpr uint64_t kRamSize = 16 * kPageSize;
constexpr size_t kLongestBody = 1024;

class Guest {
 public:
  explicit Guest(const Setup& setup)
      : spec_(two_hosts(setup.mlx5, setup.link)),
        network_(spec_, events_, std::bind_front(&Guest::plug_in, this)) {
    network_.start_clock();
  }

  runner::PciSlot& slot() { return *slot_; }

  void take(const Step& step) {
    if (step.kind != raw(Message::store)) return send(step);
    const Bytes place = ram_.bytes().subspan(step.operand % kRamSize);
    std::copy_n(step.bytes.begin(), std::min(step.bytes.size(), place.size()), place.begin());
  }

 private:
  std::unique_ptr<sc_core::sc_module> plug_in(NodeId host, Adapter& adapter) {
    auto made = std::make_unique<runner::PciSlot>(spec_.hosts[host].name.c_str(), adapter,
                                                  *spec_.profile.family, [](auto, auto) {});
    slot_ = made.get();
    return made;
  }

  /// Each message has a stream of its own, whose end stops a wait for bytes that never come.
  void send(const Step& step) {
    const runner::Channel channel;
    const ConstBytes body = step.bytes.first(std::min(step.bytes.size(), kLongestBody));
    const Header header{step.kind, body.size() + static_cast<int32_t>(step.operand)};
    if (step.kind == raw(Message::memory_map)) {
      shim::send_message(channel.far_end(), shim::bytes_of(header), {ram_file_.fd()});
    } else {
      shim::send_message(channel.far_end(), shim::bytes_of(header));
    }
    shim::send_message(channel.far_end(), body);
    shutdown(channel.far_end(), SHUT_WR);
    try {
      if (runner::serve_pci_proxy(channel.near_end(), *slot_)) check_reply(channel, step);
    } catch (const std::runtime_error& refusal) {
      const std::string_view why = refusal.what();
      require(why.find("QEMU") != why.npos || why.find("guest") != why.npos,
              "a refusal says whose message it was");
    }
    network_.scheduler().advance_to(network_.scheduler().now() + 200 * kMicrosecond);
  }

  /// QEMU's processor stands still until it has the reply, and would misread one too many.
  static void check_reply(const runner::Channel& channel, const Step& step) {
    std::array<uint64_t, 4> words{};
    const ssize_t size = recv(channel.far_end(), words.data(), sizeof words, MSG_DONTWAIT);
    const bool is_awaited =
        step.kind != raw(Message::memory_map) && step.kind != raw(Message::interrupt_line);
    require(is_awaited ? size == 24 && words[0] == raw(Message::reply) && words[1] == 8 : size < 0,
            "there is one reply for each access and reset, and no other");
  }

  runner::FreshKernel kernel_;
  const runner::TestbedSpec& spec_;
  shim::MemoryFile ram_file_{"ram", kRamSize};
  shim::MappedFile ram_{ram_file_, kRamSize};
  EventStream events_;
  runner::PciSlot* slot_ = nullptr;
  runner::Network network_;
};

/// Writes down what a guest's software does, as QEMU would forward it.
class Recorder final : public PciAccess {
 public:
  explicit Recorder(const Setup& setup) : script(setup), guest_(setup) {}

  void read_config(uint32_t offset, Bytes data) override {
    add<uint32_t>(Message::read_config, offset, data);
    guest_.slot().read_config(offset, data);
  }
  void write_config(uint32_t offset, ConstBytes data) override {
    add<uint32_t>(Message::write_config, offset, data);
    guest_.slot().write_config(offset, data);
  }
  /// Only the start of a long write, such as the table of vectors.
  void write_memory(uint64_t address, ConstBytes data) override {
    for (size_t at = 0; at < std::min<size_t>(data.size(), 16); at += 4)
      add<uint64_t>(Message::write_bar, address + at, data.subspan(at, 4));
  }
  void read_memory(uint64_t address) {
    add<uint64_t>(Message::read_bar, address, std::array<uint8_t, 4>{});
  }
  void map_ram() {
    // Eight addresses, eight sizes and eight offsets.
    std::array<uint64_t, 24> ranges{kRamStart};
    ranges[8] = kRamSize;
    script.add(Message::memory_map, 0, shim::bytes_of(ranges));
  }

  Script script;

 private:
  template <class Word>
  void add(Message kind, Word place, ConstBytes data) {
    const std::array<Word, 3> body{place, static_cast<Word>(little_endian(data)),
                                   static_cast<Word>(data.size())};
    script.add(kind, 0, shim::bytes_of(body));
  }

  Guest guest_;
};

/// ENABLE_HCA in the first entry of a command queue.
void run_mlx5_command(Recorder& software) {
  std::array<uint8_t, 64> entry{0x07};
  be32(4).set(entry, 16);
  be16(16).set(entry, 0x104);
  be32(56).set(entry, 16);
  be8(63).set(entry, 1);
  software.script.add(Message::store, 0, entry);
  std::array<uint8_t, 8> queue{};
  be64(0).set(queue, kRamStart);
  software.write_memory(mlx5::init_segment::kCommandQueueAt, queue);
  software.write_memory(mlx5::init_segment::kCommandDoorbellAt, std::array<uint8_t, 4>{0, 0, 0, 1});
}

}  // namespace

std::vector<Input> seeds() {
  std::vector<Input> inputs;
  for (const bool mlx5 : {false, true}) {
    const Setup setup{.mlx5 = mlx5};
    Recorder software(setup);
    software.map_ram();
    enable_function(software);
    for (const Register& each : two_hosts(mlx5, setup.link).profile.family->pci.registers)
      software.read_memory(each.offset);
    if (mlx5) run_mlx5_command(software);
    software.script.add(Message::interrupt_line).add(Message::reset);
    software.get(PCI_VENDOR_ID, 4);
    inputs.push_back(software.script.input());
  }
  return inputs;
}

void run(ConstBytes input) {
  Guest guest(setup_of(input));
  for (const Step& step : steps_of(input)) guest.take(step);
}

}  // namespace hcasim::fuzz
