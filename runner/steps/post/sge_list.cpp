#include "runner/steps/post/sge_list.hpp"

namespace hcasim::runner {
namespace {

constexpr uint64_t kLongestSge = 0xffffffff;

uint64_t length_of(const SgeSpec& sge, const Buffer* named, uint32_t usual_length) {
  if (sge.length) return *sge.length;
  if (usual_length != 0) return usual_length;
  if (sge.data && sge.data->size()) return *sge.data->size();
  if (named != nullptr) return std::min(named->part(sge.offset, {}, sge.place).size(), kLongestSge);
  refuse(sge.place, "'length' is missing");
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

  if (request.sge.stated() || usual_length != 0) add(run, request.sge, queue, pd, usual_length);
}

void SgeArray::add(Run& run, const SgeSpec& sge, const Object& queue, const std::string& pd,
                   uint32_t usual_length) {
  Buffer* const named = sge.buffer ? &run.objects.buffers[sge.buffer] : nullptr;
  if (named != nullptr) queue.require_same_host(*named, sge.buffer.place);
  const uint64_t size = length_of(sge, named, usual_length);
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

}  // namespace hcasim::runner
