#include "driver_shim/client/open_device.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <utility>

#include "driver_shim/os/raw_syscall.hpp"
#include "firmware_if/formats/doorbell.hpp"
#include "firmware_if/formats/wqe.hpp"

namespace hcasim::shim {
namespace {

void* map_page(int fd, off_t offset) {
  return mmap(nullptr, kPageSize, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
}

template <class Word>
Word load(const uint8_t* place) {
  Word word;
  std::memcpy(&word, place, sizeof word);
  return word;
}

int read_clock(ibv_context* context, ibv_values_ex* values) {
  if ((values->comp_mask & ~IBV_VALUES_MASK_RAW_CLOCK) != 0) return EINVAL;
  uint64_t cycles = 0;
  const int error =
      OpenDevice::find(context->cmd_fd)->link().ioctl(context->cmd_fd, kClockIoctl, &cycles);
  values->raw_clock = {0, static_cast<long>(cycles)};
  return error;
}

}  // namespace

OpenDevice::OpenDevice(KernelLink& link, int fd)
    : link_(link),
      fd_(fd),
      directory_(static_cast<DoorbellDirectory*>(map_page(fd, DoorbellDirectory::kOffset))),
      pages_(static_cast<uint8_t*>(map_page(fd, 0))) {}

OpenDevice::~OpenDevice() {
  if (directory_ != MAP_FAILED) munmap(directory_, kPageSize);
  if (pages_ != MAP_FAILED) munmap(pages_, mapped_size_);
}

int OpenDevice::add(KernelLink& link, int fd) {
  if (static_cast<size_t>(fd) >= table_.size()) return EMFILE;
  auto* const device = new OpenDevice(link, fd);
  if (device->directory_ == MAP_FAILED || device->pages_ == MAP_FAILED) {
    const int error = errno;
    delete device;
    return error;
  }
  table_[fd].store(device, std::memory_order_release);
  return 0;
}

void OpenDevice::remove(int fd) { delete table_[fd].exchange(nullptr); }

void OpenDevice::wrap(ibv_context& context) {
  if (provider_.post_send != nullptr) return;
  verbs_get_ctx(&context)->query_rt_values = read_clock;
  provider_.post_send = std::exchange(context.ops.post_send, post_send);
  provider_.bind_window = std::exchange(context.ops.bind_mw, bind_window);
  provider_.request_notification = std::exchange(context.ops.req_notify_cq, request_notification);
  provider_.create_extended_qp =
      std::exchange(verbs_get_ctx(&context)->create_qp_ex, create_extended_qp);
}

void OpenDevice::wrap(ibv_qp_ex& qp) {
  if (qp.wr_start == nullptr || qp.wr_start == start_requests) return;
  link_.note_extended_qp(qp);
  provider_.start_requests = std::exchange(qp.wr_start, start_requests);
  provider_.abort_requests = std::exchange(qp.wr_abort, abort_requests);
}

void OpenDevice::collect_all() {
  const std::lock_guard lock(pages_lock_);
  while (collect_one()) {
  }
}

template <class Call>
int OpenDevice::forward(const ibv_qp* qp, Call call) {
  link_.begin_post();
  const std::lock_guard lock(pages_lock_);
  const int result = call();
  if (qp != nullptr) link_.note_post(*qp, result);
  collect_one();
  return result;
}

// ibv_post_send takes the provider's queue lock inside ours, and ibv_wr_start takes it outside.
// The QP's own mutex, taken first by both, keeps the two orders from meeting.
template <class Call>
int OpenDevice::post(ibv_qp* qp, Call call) {
  const bool both_ways = provider_.start_requests.load(std::memory_order_relaxed) != nullptr;
  if (both_ways) pthread_mutex_lock(&qp->mutex);
  const int result = forward(qp, call);
  if (both_ways) pthread_mutex_unlock(&qp->mutex);
  return result;
}

int OpenDevice::post_send(ibv_qp* qp, ibv_send_wr* request, ibv_send_wr** bad_request) {
  OpenDevice& device = of(qp->context);
  if (device.link_.reaches(device.fd_))
    return device.post(qp, [&] { return device.provider_.post_send(qp, request, bad_request); });
  *bad_request = request;
  return EIO;
}

int OpenDevice::bind_window(ibv_qp* qp, ibv_mw* window, ibv_mw_bind* bind) {
  OpenDevice& device = of(qp->context);
  if (!device.link_.reaches(device.fd_)) return EIO;
  return device.post(qp, [&] { return device.provider_.bind_window(qp, window, bind); });
}

int OpenDevice::request_notification(ibv_cq* cq, int solicited_only) {
  OpenDevice& device = of(cq->context);
  if (!device.link_.reaches(device.fd_)) return EIO;
  return device.forward(nullptr,
                        [&] { return device.provider_.request_notification(cq, solicited_only); });
}

ibv_qp* OpenDevice::create_extended_qp(ibv_context* context, ibv_qp_init_attr_ex* attributes) {
  ibv_qp* qp = of(context).provider_.create_extended_qp(context, attributes);
  if (qp != nullptr) ibv_qp_to_qp_ex(qp);
  return qp;
}

/// libmlx5 replaces wr_complete whenever the QP's state changes, so it is wrapped here each time.
void OpenDevice::start_requests(ibv_qp_ex* qp) {
  auto& provider = of(qp->qp_base.context).provider_;
  pthread_mutex_lock(&qp->qp_base.mutex);
  provider.start_requests.load()(qp);
  constexpr std::array<CompleteRequests, 2> kOurs{complete_requests<0>, complete_requests<1>};
  if (std::ranges::count(kOurs, qp->wr_complete) != 0) return;
  for (size_t variant = 0; variant < kOurs.size(); ++variant) {
    CompleteRequests known = nullptr;
    provider.complete_requests[variant].compare_exchange_strong(known, qp->wr_complete);
    if (known == nullptr || known == qp->wr_complete) {
      qp->wr_complete = kOurs[variant];
      return;
    }
  }
}

template <size_t kVariant>
int OpenDevice::complete_requests(ibv_qp_ex* qp) {
  OpenDevice& device = of(qp->qp_base.context);
  if (!device.link_.reaches(device.fd_)) {
    abort_requests(qp);
    return EIO;
  }
  const int result = device.forward(
      &qp->qp_base, [&] { return device.provider_.complete_requests[kVariant].load()(qp); });
  pthread_mutex_unlock(&qp->qp_base.mutex);
  return result;
}

void OpenDevice::abort_requests(ibv_qp_ex* qp) {
  of(qp->qp_base.context).provider_.abort_requests.load()(qp);
  pthread_mutex_unlock(&qp->qp_base.mutex);
}

/// A provider call rings at most once, and most often where the last one did.
bool OpenDevice::collect_one() {
  const uint32_t groups = mapped_groups_.load(std::memory_order_relaxed);
  for (uint32_t tried = 0; tried < groups; ++tried) {
    if (collect_from(last_group_)) return true;
    if (++last_group_ == groups) last_group_ = 0;
  }
  return false;
}

bool OpenDevice::map_new_groups() {
  if (directory_->group_count <= mapped_groups_) return true;
  const std::lock_guard lock(pages_lock_);
  const uint32_t count = directory_->group_count;
  const size_t size = size_t{count} * directory_->group_size;
  // The program's hooks on `mremap` must not run under the lock.
  const long moved = raw_syscall(SYS_mremap, pages_, mapped_size_, size, MREMAP_MAYMOVE);
  if (moved < 0) return false;
  pages_ = reinterpret_cast<uint8_t*>(moved);
  mapped_size_ = size;
  mapped_groups_ = count;
  return true;
}

bool OpenDevice::collect_from(uint32_t group) {
  const DoorbellDirectory& layout = *directory_;
  for (const auto& [offset, size, takes_blueflame] :
       std::span(layout.registers).first(layout.register_count)) {
    const uint32_t position = group * layout.group_size + offset;
    uint8_t* place = pages_ + position;
    if ((size == 4 ? load<uint32_t>(place) : load<uint64_t>(place)) == 0) continue;

    if (layout.watched) [[unlikely]] {
      if (const auto taken = take_doorbell(place, size))
        link_.ring(fd_, position, ConstBytes(*taken).first(size));
      return true;
    }
    uint8_t* mark = place + DoorbellDirectory::kMarkOffset;
    ConstBytes stored(place, size);
    if (takes_blueflame && load<uint32_t>(mark) != DoorbellDirectory::kUntouched) {
      const uint64_t copied =
          align_up(kWqeSegments.get(stored) * kSegmentSize, kWriteCombiningSize);
      stored = {place, std::clamp<size_t>(copied, kWriteCombiningSize, kBlueFlameRegisterSize / 2)};
    }
    link_.ring(fd_, position, stored);
    std::memset(place, 0, 4);
    if (size == 8) std::memset(place + 4, 0, 4);
    if (takes_blueflame) std::memcpy(mark, &DoorbellDirectory::kUntouched, sizeof(uint32_t));
    return true;
  }
  return false;
}

void forward_doorbells(ibv_context* context) { OpenDevice::find(context->cmd_fd)->wrap(*context); }

void collect_doorbells(ibv_context* context) { OpenDevice::find(context->cmd_fd)->collect_all(); }

}  // namespace hcasim::shim
