#pragma once

#include "driver_shim/host/process.hpp"
#include "driver_shim/remote/protocol.hpp"

namespace hcasim::shim {

/// A client of the simulator. Its rings lie in pages that both map. The rest of its memory is
/// reached through its /proc/self/mem, which it has opened itself, so that no rule against tracing
/// other processes stands in the way and a reused process id leads nowhere.
class RemoteProcess final : public Process {
 public:
  /// `shared_address` is where the client maps the shared pages.
  RemoteProcess(pid_t pid, UniqueFd memory, uint64_t shared_address);
  ~RemoteProcess() override;

  int shared_file() const { return shared_file_.get(); }
  DoorbellQueue& doorbells() const { return *reinterpret_cast<DoorbellQueue*>(shared_); }
  /// Its memory is no more: it has exited, or become another program.
  bool gone() const { return gone_; }

  /// The next `install` gets this number.
  void offer_number(int fd) { spare_fd_ = fd; }
  UniqueFd take_installed() { return std::move(installed_); }

  bool read(uint64_t address, Bytes data) override;
  bool write(uint64_t address, ConstBytes data) override;
  uint8_t* pin(uint64_t address, uint64_t length, bool writable) override;
  void unpin(uint64_t /*address*/, uint64_t /*length*/) override {}
  int install(UniqueFd fd) override;
  FileId identify(int fd) override;

 private:
  bool is_mapped(uint64_t address, uint64_t length, bool writable) const;

  pid_t pid_;
  UniqueFd memory_;
  UniqueFd shared_file_;
  uint64_t shared_address_;
  uint8_t* shared_;
  bool gone_ = false;
  int spare_fd_ = -1;
  UniqueFd installed_;
};

}  // namespace hcasim::shim
