#include "model/congestion/congestion_control.hpp"

namespace hcasim {

Policies<MakeCongestionControl>& congestion_controls() {
  static Policies<MakeCongestionControl> all({{"dcqcn", make_dcqcn}});
  return all;
}

}  // namespace hcasim
