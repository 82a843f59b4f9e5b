#pragma once

#include <utility>

#include "runner/objects/address_space.hpp"
#include "runner/objects/host.hpp"

namespace hcasim::runner {

/// What a peer can name: a buffer's region or a window. The keys outlast it, to be misused.
class Keyed : public Object {
 public:
  /// Of byte 0, as peers address it.
  uint64_t remote_address = 0;
  uint32_t rkey = 0;
  /// What `rkey` was before the last bind or registration.
  uint32_t previous_rkey = 0;

  void set_rkey(uint32_t key) { previous_rkey = std::exchange(rkey, key); }

 protected:
  using Object::Object;
};

/// Memory that is always there, and the region that `create` registers in it.
class Buffer : public Keyed {
 public:
  Buffer(const BufferSpec& buffer_spec, Host& buffer_host, AddressSpace& space);

  bool exists() const override { return region != nullptr; }
  int create() override;
  int destroy() override { return release(region, ibv_dereg_mr); }

  /// Refuses a part that is not inside the buffer. Without a length it runs to the end.
  Bytes part(uint64_t offset, std::optional<uint64_t> length, Place where) const;
  uint64_t address() const { return reinterpret_cast<uintptr_t>(bytes.data()); }

  const BufferSpec& spec;
  const Bytes bytes;
  ibv_mr* region = nullptr;
  uint32_t lkey = 0;
};

class Window : public Keyed {
 public:
  Window(const WindowSpec& window_spec, Host& window_host)
      : Keyed("window", window_spec, window_host), spec(window_spec) {}

  bool exists() const override { return handle != nullptr; }
  int create() override;
  int destroy() override { return release(handle, ibv_dealloc_mw); }

  const WindowSpec& spec;
  ibv_mw* handle = nullptr;
};

}  // namespace hcasim::runner
