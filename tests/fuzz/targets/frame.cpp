// Any bytes as a frame.

#include "model/wire/frame.hpp"

#include "tests/fuzz/support/require.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/wire/sample_packets.hpp"

namespace hcasim::fuzz {

std::vector<Input> seeds() {
  std::vector<Input> inputs;
  for (const LinkType link : {LinkType::infiniband, LinkType::ethernet}) {
    for (const PacketPtr& packet : SamplePackets().all(link)) {
      encode_frame(*packet, inputs.emplace_back());
    }
  }
  return inputs;
}

void run(ConstBytes input) {
  for (const LinkType link : {LinkType::infiniband, LinkType::ethernet}) {
    const PacketPtr packet = decode_frame(link, input);
    if (!packet) continue;
    Input frame;
    encode_frame(*packet, frame);
    require(decode_frame(link, frame) != nullptr, "a packet that was read can be written and read");
  }
}

}  // namespace hcasim::fuzz
