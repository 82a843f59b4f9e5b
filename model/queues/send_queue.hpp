#pragma once

#include <vector>

#include "firmware_if/formats/family.hpp"
#include "model/pcie/dma.hpp"

namespace hcasim {

/// The bytes of one send WQE.
class WqeBuffer {
 public:
  ConstBytes bytes() const { return {storage_.data(), size_}; }
  /// Keeps the bytes that it has. The storage only grows.
  Bytes resize(size_t size) {
    if (storage_.size() < size) storage_.resize(size);
    size_ = size;
    return {storage_.data(), size_};
  }

 private:
  std::vector<uint8_t> storage_;
  size_t size_ = 0;
};

/// The most bytes that a WQE of this queue can have.
uint32_t room_for_wqe(const Family& family, const QpContext& context);
/// Of the size that a control segment states.
Fault check_wqe_size(ConstBytes control, uint32_t room);

/// Finds the WQEs that software has posted to a send queue, in order.
class SendQueue {
 public:
  struct Fetched {
    uint16_t index = 0;
    bool blueflame = false;
    /// Set if the bytes are not a whole WQE. They are at least a control segment all the same.
    Fault fault;
  };

  SendQueue(const Family& family, Dma& dma, const QpContext& context, PageMap& pages);

  void ring(const Doorbell& doorbell);
  /// Whether `fetch` has anything to look at.
  bool rung() const { return rung_ || has_flame_ || known_slots_ != 0; }
  /// Whether the next WQE has come by BlueFlame.
  bool has_copy() const { return has_flame_; }
  /// The index of the next WQE.
  uint16_t head() const { return head_; }
  /// Takes the next WQE, if one is posted.
  bool fetch(WqeBuffer& buffer, Fetched& fetched);
  /// Reads a WQE again, as hardware does to send it anew or to place its response.
  Fault read(uint16_t index, WqeBuffer& buffer);
  uint32_t slots_for(size_t bytes) const;

  // These return false if the bus refuses.
  [[gnu::always_inline]] bool read_ring(uint64_t position, Bytes bytes) {
    return dma_.read(pages_, offset_ + position, bytes, DmaPurpose::wqe);
  }
  [[gnu::always_inline]] bool read_record(Bytes bytes) {
    return dma_.read(record_, 0, bytes, DmaPurpose::record);
  }

 private:
  bool next_is_posted();
  uint64_t ring_bytes() const { return uint64_t{1} << (log_size_ + log_stride_); }
  uint64_t position_of(uint16_t index) const {
    return (uint64_t{index} << log_stride_) & (ring_bytes() - 1);
  }

  const Family& family_;
  Dma& dma_;
  PageMap& pages_;
  PageMap record_;
  uint64_t offset_;
  uint32_t room_;
  uint8_t log_size_;
  uint8_t log_stride_;

  uint16_t head_ = 0;
  /// Slots from the head on that the doorbell record has shown to be posted.
  uint32_t known_slots_ = 0;
  bool rung_ = false;
  bool has_flame_ = false;
  WqeBuffer flame_;
};

}  // namespace hcasim
