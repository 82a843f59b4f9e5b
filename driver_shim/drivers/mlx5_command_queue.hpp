#pragma once

#include "driver_shim/host/pci_function.hpp"

namespace hcasim::shim {

/// The driver's end of an mlx5 command queue. It uses one entry.
class Mlx5CommandQueue {
 public:
  explicit Mlx5CommandQueue(PciFunction& pci);

  /// Both are at least a command's header long. Throws EIO if the command was not delivered; its
  /// own status is in the output.
  void execute(ConstBytes input, Bytes output);

 private:
  PciFunction& pci_;
  /// The queue's page, and mailboxes for the usual small commands.
  KernelMemory queue_;
  KernelMemory mailboxes_;
  uint8_t token_ = 0;
};

}  // namespace hcasim::shim
