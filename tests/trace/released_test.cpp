// Each folder of released/ holds files as a user stored them with that release. They are never
// written again: a change that fails here breaks users' suites, and needs an upgrade note.

#include "tests/trace/fixture.hpp"

namespace hcasim::runner {
namespace {

using Released = TraceFixture;

TEST_F(Released, ScenariosProfilesTracesAndResultsStillOpenAndPass) {
  int releases = 0;
  for (const auto& release :
       std::filesystem::directory_iterator(HCASIM_SOURCE_DIR "/tests/trace/released")) {
    const std::string folder = release.path().filename();
    std::filesystem::copy(release, folder, std::filesystem::copy_options::recursive);
    const std::string lines = run(fmt::format("{0}/scenarios --golden {0}/traces", folder));
    EXPECT_EQ(hcasim(fmt::format("merge {}/results.json", folder)).out, lines);
    ++releases;
  }
  EXPECT_GT(releases, 0);
}

}  // namespace
}  // namespace hcasim::runner
