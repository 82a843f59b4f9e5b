#pragma once

#include "runner/exec/options.hpp"
#include "runner/faults/injector.hpp"

namespace hcasim::runner {

std::string_view link_name(LinkType link);

/// The fabric that the options ask for: two adapters on a switch. Throws InputError.
struct FabricSpec {
  struct Fault {
    FaultSpec spec;
    FaultInjector::Target target;
  };

  explicit FabricSpec(const ExecOptions& options);

  TestbedSpec testbed;
  std::vector<Fault> faults;
};

}  // namespace hcasim::runner
