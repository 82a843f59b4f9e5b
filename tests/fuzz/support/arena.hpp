#pragma once

#include <sys/eventfd.h>

#include <algorithm>
#include <vector>

#include "driver_shim/host/process.hpp"

namespace hcasim::fuzz {

/// A process whose memory is one small block, so that no address in a request reaches ours.
class Arena final : public shim::Process {
 public:
  static constexpr uint64_t kStart = 0x10000;
  static constexpr uint64_t kSize = 0x40000;

  bool read(uint64_t address, Bytes data) override {
    const uint8_t* place = find(address, data.size());
    if (place != nullptr) std::copy_n(place, data.size(), data.begin());
    return place != nullptr;
  }
  bool write(uint64_t address, ConstBytes data) override {
    uint8_t* place = find(address, data.size());
    if (place != nullptr) std::ranges::copy(data, place);
    return place != nullptr;
  }
  std::shared_ptr<shim::Pages> pin(uint64_t address, uint64_t length, bool /*writable*/) override {
    shim::require(find(address, length) != nullptr, EFAULT);
    ++pins_;
    return {new shim::OwnPages({find(address, length), length}), [this](shim::Pages* pages) {
              --pins_;
              delete pages;
            }};
  }

  /// Numbers count from 0.
  int install(shim::UniqueFd fd) override {
    shim::require(descriptors_.size() < kMostDescriptors, EMFILE);
    descriptors_.push_back(std::move(fd));
    return static_cast<int>(descriptors_.size()) - 1;
  }
  shim::FileId identify(int fd) override {
    shim::require(static_cast<size_t>(fd) < descriptors_.size(), EBADF);
    return {0, fd};
  }
  shim::UniqueFd take_lent() override { return shim::UniqueFd(eventfd(0, EFD_CLOEXEC)); }

  size_t pins() const { return pins_; }

 private:
  static constexpr size_t kMostDescriptors = 32;

  uint8_t* find(uint64_t address, uint64_t length) {
    const uint64_t offset = address - kStart;
    return offset < kSize && length <= kSize - offset ? &memory_[offset] : nullptr;
  }

  std::vector<uint8_t> memory_ = std::vector<uint8_t>(kSize);
  std::vector<shim::UniqueFd> descriptors_;
  size_t pins_ = 0;
};

}  // namespace hcasim::fuzz
