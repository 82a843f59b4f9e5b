#pragma once

#include <systemc>

#include <memory>

namespace hcasim::runner {

/// A SystemC kernel elaborates once. Modules that are made while this lives get a new one.
class FreshKernel {
 public:
  FreshKernel() { sc_core::sc_curr_simcontext = own_.get(); }
  ~FreshKernel() {
    own_.reset();
    sc_core::sc_curr_simcontext = outer_;
  }

 private:
  sc_core::sc_simcontext* outer_ = sc_core::sc_get_curr_simcontext();
  std::unique_ptr<sc_core::sc_simcontext> own_ = std::make_unique<sc_core::sc_simcontext>();
};

}  // namespace hcasim::runner
