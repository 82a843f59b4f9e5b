#pragma once

#include "firmware_if/formats/cqe.hpp"
#include "firmware_if/formats/rss.hpp"

namespace hcasim::ethernet {

/// Adds a frame's hash to its status. Assumed: fields of a header that it lacks are left out, and a
/// frame of the other IP version has a hash of 0.
void hash_frame(const RssHash& hash, const FlowKey& headers, FrameStatus& status);

}  // namespace hcasim::ethernet
