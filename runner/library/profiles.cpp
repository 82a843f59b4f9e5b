#include "hcasim/profiles.hpp"

#include "runner/config/installation.hpp"
#include "runner/config/profiles.hpp"

namespace hcasim {

AdapterProfile adapter_profile(const std::string& adapter, const std::string& data_folder) {
  const runner::Place place = runner::Place::in("hcasim");
  if (!std::filesystem::exists(data_folder + "/adapters")) {
    refuse(place, "the shipped profiles are not in '" + data_folder +
                      "'; install hcasim there, or give the data folder");
  }
  runner::use_data_folder(data_folder);
  return runner::load_profile({adapter, place});
}

}  // namespace hcasim
