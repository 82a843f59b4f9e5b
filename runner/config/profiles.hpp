#pragma once

#include <filesystem>
#include <vector>

#include "model/profile.hpp"
#include "runner/config/keys.hpp"

namespace hcasim::runner {

/// The keys of an AdapterProfile. A file can have `extends` as well.
const Table& profile_keys();

/// share/hcasim beside the command's folder: the shipped `adapters` and `scenarios`.
std::filesystem::path data_folder();
/// The names of the shipped profiles, in order.
std::vector<std::string> shipped_adapters();

/// A shipped profile by its name ("ConnectX-5" will do), or a file by its path from `folder`.
AdapterProfile load_profile(const Ref& adapter, const std::filesystem::path& folder = {});
/// Changes the keys that the map states.
void override_profile(AdapterProfile& profile, const Node& keys);

/// "mlx4" and "mlx5", with their places in `families()`.
const Choices& family_names();
template <>
struct Codec<const Family*> {
  static void read(const Key& key, const Node& node, Reading& reading, const Family*& out);
};

}  // namespace hcasim::runner
