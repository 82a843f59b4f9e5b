#pragma once

#include "runner/engine/run.hpp"
#include "runner/scenario/match.hpp"

namespace hcasim::runner {

struct SgeSpec {
  Place place;
  Ref buffer;
  uint64_t offset = 0;
  std::optional<uint32_t> length;
  std::optional<Data> data;
  std::optional<Operand> lkey;

  bool stated() const { return buffer || length || data || lkey; }
};

/// What sends and receives have in common.
struct RequestSpec {
  Place place;
  uint64_t wr_id = 0;
  uint32_t count = 1;
  SgeSpec sge;
  std::vector<SgeSpec> sges;
};

const Table& sge_keys();

/// Starts the table of a struct that derives from RequestSpec.
template <class S>
Keys<S> keys_of_request(std::string_view name, std::string_view help) {
  Keys<S> keys(name, help);
  keys.key("wr_id", &S::wr_id, type::integer(), "Comes back in the completion")
      .key("count", &S::count, type::integer(1, 1 << 17), "Put this many copies in the one call")
      .include(&S::sge, sge_keys)
      .key("sges", &S::sges, type::record(sge_keys), "Several SGEs instead of one");
  return keys;
}

/// A request's local memory. An SGE that names no buffer gets one of its own.
class SgeArray {
 public:
  /// `queue` is the QP or SRQ, and `pd` its domain. With no SGE stated there is one of
  /// `usual_length`, or none if that is 0.
  SgeArray(Run& run, const RequestSpec& request, const Object& queue, const std::string& pd,
           uint32_t usual_length = 0);

  /// Before each post: stores the data for named buffers, and takes the keys that they have now.
  void refresh();

  std::vector<ibv_sge> entries;
  uint64_t length = 0;

 private:
  struct Source {
    /// Whose lkey, unless it is a fixed number.
    const Buffer* keyed = nullptr;
    const Data* data = nullptr;
    Bytes memory;
  };

  void add(Run& run, const SgeSpec& sge, const Object& queue, const std::string& pd,
           uint32_t usual_length = 0);

  std::vector<Source> sources_;
};

}  // namespace hcasim::runner
