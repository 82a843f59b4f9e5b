// Any bytes as the send WQEs, receive WQEs, doorbells and doorbell records of a live connection.

#include "tests/fuzz/support/adapter/traffic.hpp"

namespace hcasim::fuzz {

std::vector<Input> seeds() {
  std::vector<Input> inputs;
  for (const Setup& setup : sample_setups(2)) {
    for (const Script& script : sample_traffic(setup)) inputs.push_back(script.input());
  }
  return inputs;
}

void run(ConstBytes input) {
  Bench bench(setup_of(input));
  Connection connection(bench);
  for (const Step& step : steps_of(input)) connection.take(step);
  connection.finish();
}

}  // namespace hcasim::fuzz
