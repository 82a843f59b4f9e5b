#include "runner/steps/post/sge_list.hpp"

#include <fmt/core.h>

namespace hcasim::runner {
namespace {

constexpr uint64_t kLongestSge = 0xffffffff;

uint64_t length_of(const SgeSpec& sge, const Buffer* named, Place place) {
  if (sge.length) return *sge.length;
  if (sge.data && sge.data->size()) return *sge.data->size();
  if (named != nullptr) return std::min(named->part(sge.offset, {}, place).size(), kLongestSge);
  refuse(place, "'length' is missing");
}

}  // namespace

// clang-format off
const Table& sge_keys() {
  using namespace type;
  using S = SgeSpec;
  static const Table table = Keys<S>("sge", "A piece of local memory. A request with none of these keys, or with only `length: 0`, has no SGE; an empty SGE is `sges: [{length: 0}]`.")
    .key("buffer", &S::buffer, name_of("buffer"), "By default, registered memory of its own")
    .key("offset", &S::offset, size(0, kMaxBufferSize), "Where it starts in the buffer")
    .key("length", &S::length, size(0, kLongestSge), "By default that of `data`, else the rest of the buffer. It may run past the buffer")
    .key("data", &S::data, record(data_keys), "Stored there before the post")
    .key("lkey", &S::lkey, bits(32).or_name_of("buffer"), "Instead of the buffer's own key");
  return table;
}
// clang-format on

SgeArray::SgeArray(Run& run, const RequestSpec& request, const Object& queue, const std::string& pd,
                   uint32_t usual_length) {
  if (request.sge.stated() && !request.sges.empty()) {
    refuse(request.place, "give 'sges', or the keys of one SGE, but not both");
  }
  for (const SgeSpec& sge : request.sges) add(run, sge, queue, pd);
  if (!request.sges.empty()) return;
  if (request.sge.length == 0 && !request.sge.buffer && !request.sge.lkey) return;

  SgeSpec only = request.sge;
  if (usual_length != 0 && !only.length) only.length = usual_length;
  if (!only.stated()) return;
  add(run, only, queue, pd);
  if (sources_.back().data != nullptr) sources_.back().data = &*request.sge.data;
}

void SgeArray::add(Run& run, const SgeSpec& sge, const Object& queue, const std::string& pd) {
  Buffer* const named = sge.buffer ? &run.objects.buffers[sge.buffer] : nullptr;
  if (named != nullptr) queue.require_same_host(*named, sge.buffer.place);
  const uint64_t size = length_of(sge, named, sge.place);
  const Buffer& buffer =
      named != nullptr ? *named : run.objects.scratch(queue, pd, sge.offset + size, sge.place);

  Source source{&buffer};
  if (sge.lkey) source.keyed = sge.lkey->name ? &run.objects.buffers[sge.lkey->name] : nullptr;
  if (sge.data) {
    const uint64_t room = buffer.part(sge.offset, {}, sge.place).size();
    source.memory = buffer.part(sge.offset, std::min(size, room), sge.place);
    if (named != nullptr) {
      source.data = &*sge.data;
    } else {
      sge.data->store(source.memory);
    }
  }
  sources_.push_back(source);
  entries.push_back({buffer.address() + sge.offset, static_cast<uint32_t>(size),
                     sge.lkey ? static_cast<uint32_t>(sge.lkey->number) : 0});
  length += size;
}

void SgeArray::refresh() {
  for (size_t i = 0; i < entries.size(); ++i) {
    const Source& source = sources_[i];
    if (source.keyed != nullptr) entries[i].lkey = source.keyed->lkey;
    if (source.data != nullptr) source.data->store(source.memory);
  }
}

void expect_bad_wr(Place step, std::optional<uint32_t> expected, size_t accepted) {
  if (!expected || *expected == accepted) return;
  throw Failure(step, fmt::format("bad_wr: expected {}, got {}", *expected, accepted));
}

}  // namespace hcasim::runner
