#pragma once

#include <cstdint>
#include <string>

#include "model/sim/time.hpp"
#include "runner/config/node.hpp"

// Single values as people write them. Each reader refuses what it cannot take.
namespace hcasim::runner {

bool read_flag(const Node& node);
/// 100, 0x64, 0b1100100, 1_000 or 1e6.
uint64_t read_integer(const Node& node);
/// An integer, or a number with K, KiB, M, MiB, G or GiB.
uint64_t read_size(const Node& node);
/// A number with ps, ns, us, ms or s.
Time read_duration(const Node& node);
/// 0.25, or 25%.
double read_real(const Node& node);

std::string show_size(uint64_t bytes);
std::string show_duration(Time time);

}  // namespace hcasim::runner
