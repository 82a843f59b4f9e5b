#pragma once

#include <filesystem>
#include <vector>

#include "model/profile/profile.hpp"
#include "runner/config/installation.hpp"
#include "runner/config/keys.hpp"

namespace hcasim::runner {

/// The keys of an AdapterProfile. A file can have `extends` as well.
const Table& profile_keys();
const Table& link_keys();
const Table& congestion_keys();
/// Refuses what the ranges of those two cannot rule out.
void check_link(const AdapterProfile& profile, Place place);

/// The names of the shipped profiles, in order.
std::vector<std::string> shipped_adapters();

/// A shipped profile by its name ("ConnectX-5" will do), or a file by its path from `folder`.
AdapterProfile load_profile(const Ref& adapter, const std::filesystem::path& folder = {});
/// Changes the keys that the map states.
void override_profile(AdapterProfile& profile, const Node& keys);
/// Refuses a key or a value that no profile can have.
void check_profile_keys(const Node& keys);

/// "mlx4" and "mlx5", with their places in `families()`.
const Choices& family_names();
template <>
struct Codec<const Family*> {
  static void read(const Key& key, const Node& node, Reading& reading, const Family*& out);
};

}  // namespace hcasim::runner
