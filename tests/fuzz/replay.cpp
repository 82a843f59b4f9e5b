// Runs a target without libFuzzer: on the files that are named, or else on its seeds and on damaged
// copies of them, which are the same each time.

#include <fmt/core.h>

#include <random>

#include "tests/fuzz/support/files.hpp"
#include "tests/fuzz/support/require.hpp"

namespace hcasim::fuzz {
namespace {

constexpr size_t kDamagedCopies = 300;

Input damage(Input input, std::mt19937& random) {
  for (uint32_t changes = 1 + random() % 4; changes > 0 && !input.empty(); --changes) {
    const size_t place = random() % input.size();
    if (random() % 16 == 0) {
      input.resize(place);
    } else {
      input[place] ^= random() % 2 == 0 ? 1U << random() % 8 : random();
    }
  }
  return input;
}

void replay_seeds() {
  const std::vector<Input> inputs = seeds();
  require(!inputs.empty(), "a target has seeds");
  for (const Input& input : inputs) run(input);
  std::mt19937 random(1);
  for (size_t copy = 0; copy < kDamagedCopies; ++copy) {
    run(damage(inputs[random() % inputs.size()], random));
  }
  fmt::print("ran {} seeds and {} damaged copies\n", inputs.size(), kDamagedCopies);
}

}  // namespace
}  // namespace hcasim::fuzz

int main(int argc, char** argv) {
  using namespace hcasim::fuzz;
  if (argc == 1) replay_seeds();
  for (const char* file : std::span(argv, argc).subspan(1)) run(read_input(file));
}
