#pragma once

#include <infiniband/verbs.h>

#include <atomic>

#include "driver_shim/client/doorbell_directory.hpp"
#include "driver_shim/client/kernel_link.hpp"

namespace hcasim::shim {

/// A process's side of an open device. Its doorbell pages are ordinary memory: after a provider
/// call, this finds what the provider stored there, forwards it and wipes it.
class OpenDevice {
 public:
  /// Null if the descriptor is no device of the shim.
  static OpenDevice* find(int fd) {
    return static_cast<size_t>(fd) < table_.size() ? table_[fd].load(std::memory_order_acquire)
                                                   : nullptr;
  }
  /// Returns 0 or an errno.
  static int add(KernelLink& link, int fd);
  static void remove(int fd);

  KernelLink& link() const { return link_; }
  void wrap(ibv_context& context);
  void collect_all();

 private:
  /// Held from before a provider call until its doorbell is collected, since the next call could
  /// overwrite it.
  class Lock;

  OpenDevice(KernelLink& link, int fd, uint8_t* pages) : link_(link), fd_(fd), pages_(pages) {}

  static int post_send(ibv_qp* qp, ibv_send_wr* request, ibv_send_wr** bad_request);
  static int request_notification(ibv_cq* cq, int solicited_only);

  bool collect_one();
  bool collect_from(uint32_t group);
  const DoorbellDirectory& directory() const {
    return *reinterpret_cast<const DoorbellDirectory*>(pages_ + DoorbellDirectory::kOffset);
  }

  static inline std::array<std::atomic<OpenDevice*>, 1U << 16> table_{};

  KernelLink& link_;
  int fd_;
  uint8_t* pages_;
  uint32_t last_group_ = 0;
  std::atomic_flag busy_;
  decltype(ibv_context_ops::post_send) provider_post_send_ = nullptr;
  decltype(ibv_context_ops::req_notify_cq) provider_request_notification_ = nullptr;
};

}  // namespace hcasim::shim
