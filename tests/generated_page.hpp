#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

namespace hcasim {

/// Holds the parts of a page in docs/reference/ that lie between `<!-- generated: NAME -->` and
/// `<!-- end -->` against `parts`. With HCASIM_UPDATE_DOCS set, it rewrites them instead.
inline void expect_current_page(const std::string& name, std::string_view test,
                                const std::map<std::string, std::string>& parts) {
  const std::string path = HCASIM_SOURCE_DIR "/docs/reference/" + name;
  const std::string stored = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  std::string page = stored;
  for (const auto& [part, text] : parts) {
    const std::string marker = "<!-- generated: " + part + " -->\n";
    const size_t start = page.find(marker);
    const size_t end = page.find("<!-- end -->", start);
    ASSERT_NE(end, std::string::npos) << marker;
    page.replace(start + marker.size(), end - start - marker.size(), "\n" + text + "\n");
  }
  if (std::getenv("HCASIM_UPDATE_DOCS") != nullptr) {
    ASSERT_TRUE(std::ofstream(path) << page << std::flush);
  } else {
    EXPECT_TRUE(page == stored) << "docs/reference/" << name << " is out of date. To rewrite it:\n"
                                << "  HCASIM_UPDATE_DOCS=1 ./dev test -R " << test;
  }
}

}  // namespace hcasim
