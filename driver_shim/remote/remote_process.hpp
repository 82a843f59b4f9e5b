#pragma once

#include "driver_shim/memory_file.hpp"
#include "driver_shim/remote/foreign_memory.hpp"
#include "driver_shim/remote/held_writes.hpp"
#include "driver_shim/remote/protocol.hpp"

namespace hcasim::shim {

class RemoteProcess;

/// All clients of a simulator. A system call for each packet would cost more than the whole model,
/// so the adapters' writes are held back and their reads run ahead, within rules that span clients.
class RemoteProcesses {
 public:
  /// Makes the held writes: all payload, and then the CQEs that tell of it.
  void settle();

 private:
  friend class RemoteProcess;

  /// Memory that was read ahead is good until this changes, since a request that could expect
  /// anything newer is posted later.
  uint64_t epoch() const;

  std::vector<RemoteProcess*> all_;
  std::vector<RemoteProcess*> unsettled_;
  /// Some client posts without a call, so nothing can be read ahead.
  bool posts_are_unseen_ = false;
};

/// A client of the simulator. Its rings lie in pages that both map.
class RemoteProcess final : public Process {
 public:
  /// `memory` is its /proc/self/mem, and `shared_address` where it maps the shared pages.
  RemoteProcess(RemoteProcesses& others, pid_t pid, UniqueFd memory, uint64_t shared_address);
  RemoteProcess(const RemoteProcess&) = delete;
  RemoteProcess& operator=(const RemoteProcess&) = delete;
  ~RemoteProcess() override;

  int shared_file() const { return shared_file_.fd(); }
  DoorbellQueue& doorbells() const {
    return *reinterpret_cast<DoorbellQueue*>(shared_.bytes().data());
  }
  bool gone() const { return memory_.gone(); }

  /// The next `install` gets this number.
  void offer_number(int fd) { spare_fd_ = fd; }
  void lend(UniqueFd fd) { lent_ = std::move(fd); }
  UniqueFd take_installed() { return std::move(installed_); }

  bool read(uint64_t address, Bytes data) override { return memory_.read(address, data); }
  bool write(uint64_t address, ConstBytes data) override { return memory_.write(address, data); }
  bool dma_read(uint64_t address, Bytes data, uint64_t pinned_end) override;
  bool dma_write(uint64_t address, ConstBytes data) override;
  bool holds_writes() const override { return true; }
  void settle() override { others_.settle(); }
  uint8_t* pin(uint64_t address, uint64_t length, bool writable) override;
  void unpin(uint64_t /*address*/, uint64_t /*length*/) override {}
  int install(UniqueFd fd) override;
  FileId identify(int fd) override;
  UniqueFd take_lent() override { return std::move(lent_); }
  void expect_unseen_posts() override { others_.posts_are_unseen_ = true; }

 private:
  friend class RemoteProcesses;

  /// Where the simulator has these bytes, if they are in the shared pages.
  uint8_t* in_rings(uint64_t address, uint64_t length) const;
  void write_payload();
  void write_rings();

  RemoteProcesses& others_;
  pid_t pid_;
  ForeignMemory memory_;
  MemoryFile shared_file_{"hcasim-rings", SharedPages::kSize};
  MappedFile shared_{shared_file_, SharedPages::kSize};
  uint64_t shared_address_;
  /// Some of what it has pinned may change under another address.
  bool shares_memory_ = false;

  HeldWrites payload_;
  HeldWrites ring_entries_;
  struct {
    /// Empty unless it has all of these bytes.
    Bytes part(uint64_t from, uint64_t length) {
      const uint64_t into = from - address;
      return into < size && length <= size - into ? Bytes(data).subspan(into, length) : Bytes();
    }

    std::vector<uint8_t> data;
    uint64_t address = 0;
    uint64_t size = 0;
    uint64_t epoch = 0;
  } ahead_;
  uint64_t last_read_end_ = 0;

  int spare_fd_ = -1;
  UniqueFd installed_;
  UniqueFd lent_;
};

}  // namespace hcasim::shim
