#include "tests/fuzz/support/files.hpp"

#include <fstream>

namespace hcasim::fuzz {

Input read_input(const std::filesystem::path& file) {
  Input input(std::filesystem::file_size(file));
  std::ifstream stream(file, std::ios::binary);
  stream.exceptions(std::ios::failbit);
  stream.read(reinterpret_cast<char*>(input.data()), std::ssize(input));
  return input;
}

void write_input(const std::filesystem::path& file, ConstBytes input) {
  std::ofstream stream(file, std::ios::binary);
  stream.exceptions(std::ios::failbit | std::ios::badbit);
  stream.write(reinterpret_cast<const char*>(input.data()), std::ssize(input));
}

}  // namespace hcasim::fuzz
