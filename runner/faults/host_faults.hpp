#pragma once

#include "runner/faults/injector.hpp"

// Faults outside a scenario, where a program makes the QPs and only hosts have names.
namespace hcasim::runner {

/// One fault, or a list of them.
std::vector<FaultSpec> read_faults(const Node& list);
/// `hosts` are two.
FaultInjector::Target target_of(const FaultSpec& fault, const std::vector<HostSpec>& hosts);

}  // namespace hcasim::runner
