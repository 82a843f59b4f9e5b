#include "driver_shim/client/open_device.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "firmware_if/formats/doorbell.hpp"
#include "firmware_if/formats/wqe.hpp"

namespace hcasim::shim {
namespace {

constexpr size_t kFileSize = DoorbellDirectory::kOffset + kPageSize;

template <class Word>
Word load(const uint8_t* place) {
  Word word;
  std::memcpy(&word, place, sizeof word);
  return word;
}

}  // namespace

class OpenDevice::Lock {
 public:
  explicit Lock(OpenDevice& device) : busy_(device.busy_) {
    while (busy_.test_and_set(std::memory_order_acquire)) sched_yield();
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { busy_.clear(std::memory_order_release); }

 private:
  std::atomic_flag& busy_;
};

int OpenDevice::add(KernelLink& link, int fd) {
  if (static_cast<size_t>(fd) >= table_.size()) return EMFILE;
  void* pages = mmap(nullptr, kFileSize, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (pages == MAP_FAILED) return errno;
  table_[fd].store(new OpenDevice(link, fd, static_cast<uint8_t*>(pages)),
                   std::memory_order_release);
  return 0;
}

void OpenDevice::remove(int fd) {
  const OpenDevice* device = table_[fd].exchange(nullptr);
  munmap(device->pages_, kFileSize);
  delete device;
}

void OpenDevice::wrap(ibv_context& context) {
  if (provider_post_send_ != nullptr) return;
  provider_post_send_ = std::exchange(context.ops.post_send, post_send);
  provider_request_notification_ = std::exchange(context.ops.req_notify_cq, request_notification);
}

void OpenDevice::collect_all() {
  const Lock lock(*this);
  while (collect_one()) {
  }
}

int OpenDevice::post_send(ibv_qp* qp, ibv_send_wr* request, ibv_send_wr** bad_request) {
  OpenDevice& device = *find(qp->context->cmd_fd);
  const Lock lock(device);
  const int result = device.provider_post_send_(qp, request, bad_request);
  device.collect_one();
  return result;
}

int OpenDevice::request_notification(ibv_cq* cq, int solicited_only) {
  OpenDevice& device = *find(cq->context->cmd_fd);
  const Lock lock(device);
  const int result = device.provider_request_notification_(cq, solicited_only);
  device.collect_one();
  return result;
}

/// A provider call rings at most once, and most often where the last one did.
bool OpenDevice::collect_one() {
  const uint32_t groups = directory().group_count;
  for (uint32_t tried = 0; tried < groups; ++tried) {
    if (collect_from(last_group_)) return true;
    if (++last_group_ == groups) last_group_ = 0;
  }
  return false;
}

bool OpenDevice::collect_from(uint32_t group) {
  const DoorbellDirectory& layout = directory();
  for (const auto& [offset, size, takes_blueflame] :
       std::span(layout.registers).first(layout.register_count)) {
    const uint32_t position = group * layout.group_size + offset;
    uint8_t* place = pages_ + position;
    if ((size == 4 ? load<uint32_t>(place) : load<uint64_t>(place)) == 0) continue;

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
