#pragma once

#include <filesystem>
#include <span>

namespace hcasim::shim {

class IbDevice;

/// A temporary folder with the part of sysfs in which libibverbs looks for devices, to be named by
/// SYSFS_PATH. Device n is uverbs<n>. The folder goes with this object.
class SysfsTree {
 public:
  explicit SysfsTree(std::span<IbDevice* const> devices);
  SysfsTree(const SysfsTree&) = delete;
  SysfsTree& operator=(const SysfsTree&) = delete;
  ~SysfsTree();

  const std::filesystem::path& root() const { return root_; }

 private:
  void write(const std::filesystem::path& file, const std::string& line) const;

  std::filesystem::path root_;
};

}  // namespace hcasim::shim
