#include "model/firmware/mlx5/call.hpp"

namespace hcasim::mlx5 {

void append_pages(ConstBytes list, uint64_t count, uint8_t log_page_size, PageMap& map) {
  for (uint64_t i = 0; i < count; ++i) {
    const BusAddress page = be64(0).get(list.subspan(i * sizeof(BusAddress)));
    map.append(page / kPageSize * kPageSize, uint64_t{1} << log_page_size);
  }
}

objects::PageSource Call::pages() const {
  return [this](const PageLayout& layout, uint64_t count, PageMap& map) {
    if (const UmemFields* umems = umem_fields(command());
        umems && umems->ring.valid.get<bool>(input))
      return take_from_umem(count, map);
    const ConstBytes list = input.subspan(kContextCommandSize);
    if (count > list.size() / sizeof(BusAddress)) return false;
    append_pages(list, count, layout.log_page_size, map);
    return true;
  };
}

}  // namespace hcasim::mlx5
