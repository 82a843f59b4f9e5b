#pragma once

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include <vector>

#include "driver_shim/host/process.hpp"

namespace hcasim::shim {

/// One RDMA_VERBS_IOCTL, copied from its process. Missing and malformed attributes throw.
class Request {
 public:
  Request(Process& process, uint64_t address);

  uint16_t object() const { return object_; }
  uint16_t method() const { return method_; }
  bool has(uint16_t id) const { return find(id) != nullptr; }
  /// Fails if a core attribute after `last` is marked as one that must be understood.
  void understand_up_to(uint16_t last) const;

  /// A handle, a descriptor or a constant.
  uint64_t value(uint16_t id) const { return get(id).data; }
  /// A structure. One from an older library may be shorter; the rest is then zero.
  template <class T>
  T in(uint16_t id) const {
    T value{};
    read(id, bytes_of(value));
    return value;
  }
  template <class T>
  T in_or_zero(uint16_t id) const {
    return has(id) ? in<T>(id) : T{};
  }
  /// All of an attribute whose length varies.
  std::vector<uint8_t> in_bytes(uint16_t id) const;

  /// How many bytes the caller has room for; 0 if it asks for none.
  size_t room(uint16_t id) const { return has(id) ? get(id).len : 0; }
  /// Writes as much as there is room for, and zeros after it.
  void out_bytes(uint16_t id, ConstBytes data);
  template <class T>
  void out(uint16_t id, const T& value) {
    out_bytes(id, bytes_of(value));
  }
  /// A new handle or descriptor.
  void out_value(uint16_t id, uint64_t value);

  // The commands of the older write() interface, which INVOKE_WRITE carries.
  template <class T>
  T command() const {
    return in<T>(UVERBS_ATTR_CORE_IN);
  }
  template <class T>
  void respond(const T& response) {
    out(UVERBS_ATTR_CORE_OUT, response);
  }

  // The parts that belong to the provider and its driver.
  template <class T>
  T provider_in() const {
    return in<T>(UVERBS_ATTR_UHW_IN);
  }
  template <class T>
  void provider_out(const T& response) {
    out(UVERBS_ATTR_UHW_OUT, response);
  }

 private:
  const ib_uverbs_attr* find(uint16_t id) const;
  const ib_uverbs_attr& get(uint16_t id) const;
  void read(uint16_t id, Bytes data) const;
  /// Updates the caller's copy of an attribute.
  void write_back(const ib_uverbs_attr& original, const ib_uverbs_attr& changed);

  Process& process_;
  uint64_t attributes_at_;
  uint16_t object_;
  uint16_t method_;
  std::vector<ib_uverbs_attr> attributes_;
};

}  // namespace hcasim::shim
