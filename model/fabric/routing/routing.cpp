#include "model/fabric/routing/routing.hpp"

namespace hcasim {

Policies<MakeRouting>& routings() {
  static Policies<MakeRouting> all(
      {{"ecmp", make_ecmp}, {"destination", make_destination_routing}});
  return all;
}

}  // namespace hcasim
