#pragma once

#include <infiniband/verbs.h>

#include <atomic>

#include "driver_shim/client/doorbell_directory.hpp"
#include "driver_shim/client/kernel_link.hpp"
#include "driver_shim/client/spin_lock.hpp"
#include "firmware_if/numbers.hpp"

namespace hcasim::shim {

/// A process's side of an open device. Its doorbell pages are ordinary memory: after a provider
/// call, this finds what the provider stored there, forwards it and wipes it.
class OpenDevice {
 public:
  static constexpr int kMaxDescriptors = 1 << 16;

  /// Null if the descriptor is no device of the shim.
  static OpenDevice* find(int fd) {
    return static_cast<size_t>(fd) < table_.size() ? table_[fd].load(std::memory_order_acquire)
                                                   : nullptr;
  }
  /// Returns 0 or an errno.
  static int add(KernelLink& link, int fd);
  static void remove(int fd);

  KernelLink& link() const { return link_; }
  bool watched() const { return directory_->watched; }
  void wrap(ibv_context& context);
  void wrap(ibv_qp_ex& qp);
  void collect_all();
  /// After each call that may have added a UAR. A post must not change the program's mappings.
  bool map_new_groups();

 private:
  using CompleteRequests = decltype(ibv_qp_ex::wr_complete);

  OpenDevice(KernelLink& link, int fd);
  ~OpenDevice();

  static OpenDevice& of(const ibv_context* context) { return *find(context->cmd_fd); }
  /// Makes a provider call that may ring, and forwards its doorbell. `qp` is null unless it posts.
  template <class Call>
  int forward(const ibv_qp* qp, Call call);
  template <class Call>
  int post(ibv_qp* qp, Call call);

  static int post_send(ibv_qp* qp, ibv_send_wr* request, ibv_send_wr** bad_request);
  static int bind_window(ibv_qp* qp, ibv_mw* window, ibv_mw_bind* bind);
  static int request_notification(ibv_cq* cq, int solicited_only);
  static ibv_qp* create_extended_qp(ibv_context* context, ibv_qp_init_attr_ex* attributes);
  static void start_requests(ibv_qp_ex* qp);
  template <size_t kVariant>
  static int complete_requests(ibv_qp_ex* qp);
  static void abort_requests(ibv_qp_ex* qp);

  bool collect_one();
  bool collect_from(uint32_t group);

  static inline std::array<std::atomic<OpenDevice*>, kMaxDescriptors> table_{};

  KernelLink& link_;
  int fd_;
  DoorbellDirectory* directory_;
  /// Only the groups in use are mapped: thousands of hosts would otherwise exhaust `ulimit -v`.
  uint8_t* pages_;
  size_t mapped_size_ = kPageSize;
  std::atomic<uint32_t> mapped_groups_ = 0;
  uint32_t last_group_ = 0;
  /// Held from before a provider call until its doorbell is collected, since the next call could
  /// overwrite it.
  SpinLock pages_lock_;
  /// The provider's own functions.
  struct {
    decltype(ibv_context_ops::post_send) post_send;
    decltype(ibv_context_ops::bind_mw) bind_window;
    decltype(ibv_context_ops::req_notify_cq) request_notification;
    decltype(verbs_context::create_qp_ex) create_extended_qp;
    std::atomic<decltype(ibv_qp_ex::wr_start)> start_requests;
    std::atomic<decltype(ibv_qp_ex::wr_abort)> abort_requests;
    /// libmlx5 has one for QPs that can send and one for the others.
    std::array<std::atomic<CompleteRequests>, 2> complete_requests;
  } provider_{};
};

}  // namespace hcasim::shim
