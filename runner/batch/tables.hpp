#pragma once

#include "runner/batch/record.hpp"

namespace hcasim::runner {

/// JUnit XML, with a test case for each run.
std::string to_junit(const Records& records);
/// A row for each run, with a column for each swept key and each measurement.
std::string to_csv(const Records& records);

}  // namespace hcasim::runner
