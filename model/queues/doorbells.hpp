#pragma once

#include <memory>

#include "firmware_if/family.hpp"
#include "model/sim/delay_line.hpp"

namespace hcasim {

class Device;

/// What a doorbell block needs from the rest of the adapter.
class DoorbellOutputs {
 public:
  virtual ~DoorbellOutputs() = default;
  virtual void ring(const Doorbell& doorbell) = 0;
  /// The block, which refused a write, can take one again.
  virtual void ready() = 0;
};

/// The `doorbell` slot: writes to UAR pages in, doorbells out.
class DoorbellBlock {
 public:
  virtual ~DoorbellBlock() = default;
  /// Takes the write; or returns false, and later calls `ready`.
  virtual bool accept(uint64_t bar_address, ConstBytes data) = 0;
  /// Finishes all that it has taken, now. Called before each firmware command.
  virtual void drain() = 0;
};

/// The model's own block. It takes no time and never refuses.
std::unique_ptr<DoorbellBlock> make_doorbell_block(const Family& family, DoorbellOutputs& outputs);

/// Carries writes to UAR pages across PCIe, through the doorbell block, to the queues they name.
class Doorbells final : public DoorbellOutputs {
 public:
  static constexpr size_t kMaxWrite = kBlueFlameRegisterSize / 2;

  explicit Doorbells(Device& device);

  /// The block's outputs are this object, which it must outlive.
  void replace_block(DoorbellBlock& block) { block_ = &block; }

  /// A processor stores at most `kMaxWrite` bytes at time `start`.
  void store(Time start, uint64_t bar_address, ConstBytes data);
  /// Acts now on every write so far.
  void drain();

  void ring(const Doorbell& doorbell) override;
  void ready() override;

 private:
  struct Write {
    uint64_t address = 0;
    size_t size = 0;
    std::array<uint8_t, kMaxWrite> bytes;
  };

  void arrive(Write& write);
  bool offer(const Write& write);
  bool dispatch(const Doorbell& doorbell);

  Device& device_;
  std::unique_ptr<DoorbellBlock> own_block_;
  DoorbellBlock* block_ = own_block_.get();
  DelayLine<Write> in_flight_;
  Fifo<Write> refused_;
};

}  // namespace hcasim
