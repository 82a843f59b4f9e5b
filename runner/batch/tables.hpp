#pragma once

#include "runner/batch/record.hpp"

namespace hcasim::runner {

/// JUnit XML, with a test case for each run.
std::string to_junit(const Records& records);
/// A row for each run, with a column for each swept key and each measurement.
std::string to_csv(const Records& records);

/// Safe between tags and in a quoted attribute, of XML or HTML.
std::string escape_xml(const std::string& text);

}  // namespace hcasim::runner
