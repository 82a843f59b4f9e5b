#pragma once

#include <deque>
#include <unordered_map>

#include "runner/objects/flow.hpp"
#include "runner/objects/memory.hpp"
#include "runner/objects/qp.hpp"

namespace hcasim::runner {

/// The objects of one kind, in the scenario's order and by name.
template <class T>
class Registry {
 public:
  explicit Registry(std::string_view what) : what_(what) {}

  template <class... Args>
  T& add(Args&&... args) {
    T& added = all_.emplace_back(std::forward<Args>(args)...);
    by_name_[added.name] = &added;
    return added;
  }

  /// Null if there is none of that name.
  T* find(const Ref& ref) const {
    const auto found = by_name_.find(ref.name);
    return found == by_name_.end() ? nullptr : found->second;
  }
  T& operator[](const Ref& ref) const {
    if (T* found = find(ref)) return *found;
    std::vector<std::string_view> known;
    for (const T& object : all_) known.push_back(object.name);
    refuse(ref.place, unknown_name(what_, ref.name, known));
  }

  T& at(size_t index) { return all_[index]; }
  size_t size() const { return all_.size(); }
  auto begin() { return all_.begin(); }
  auto end() { return all_.end(); }

 private:
  std::string_view what_;
  std::deque<T> all_;
  std::unordered_map<std::string_view, T*> by_name_;
};

/// All that a scenario declares, made through libibverbs.
class Objects {
 public:
  Objects(const Scenario& scenario, Testbed& testbed, Names& names);
  Objects(const Objects&) = delete;
  Objects& operator=(const Objects&) = delete;
  ~Objects();

  /// Makes and connects whatever is not for `later`. What a verb refuses is bad input.
  void set_up();

  /// Registered memory with all rights, for a request that names no buffer.
  Buffer& scratch(const Object& user, const std::string& pd, uint64_t size, Place place);
  /// A CQ and a connection that a step makes for itself, when it is prepared. The second returns
  /// the QP that is on the host of `near`; `spec` is for both ends.
  Cq& scratch_cq(Host& host, uint32_t entries, Place place);
  Qp& scratch_connection(const QpSpec& spec, Cq& near, Cq& far);
  Keyed& buffer_or_window(const Ref& ref) const;
  /// The QP that has this number now, or else had it last.
  Qp* qp_numbered(NodeId node, Qpn number);
  Cq* cq_numbered(NodeId node, Cqn number);

 private:
  const Scenario& scenario_;
  AddressSpace space_;
  std::deque<BufferSpec> scratch_specs_;
  std::deque<CqSpec> scratch_cq_specs_;
  std::deque<QpSpec> scratch_qp_specs_;

 public:
  Registry<Host> hosts{"host"};
  Registry<Buffer> buffers{"buffer"};
  Registry<Window> windows{"window"};
  Registry<Cq> cqs{"CQ"};
  Registry<Srq> srqs{"SRQ"};
  Registry<Qp> qps{"QP"};
  Registry<Flow> flows{"flow"};
  Registry<Group> groups{"group"};
};

}  // namespace hcasim::runner
