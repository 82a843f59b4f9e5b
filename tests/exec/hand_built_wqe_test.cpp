// Runs the example of docs/hand-built-wqes.md as the page gives it.

#include "tests/exec/shell.hpp"

namespace hcasim::exec_test {
namespace {

class HandBuiltWqe : public Shell {
 protected:
  HandBuiltWqe() { output_of("cp -r '" HCASIM_SOURCE_DIR "/examples' ."); }

  std::string block_of_page(std::string_view language) const {
    return output_of(
        fmt::format(R"(sed -n '/^```{}$/,/^```$/{{/^```/!p}}' '{}/docs/hand-built-wqes.md')",
                    language, HCASIM_SOURCE_DIR));
  }
};

TEST_F(HandBuiltWqe, IsToldWhatIsWrongAndWorksOnceMended) {
  EXPECT_THAT(output_of("cat examples/hand_built_wqe.c"), testing::HasSubstr(block_of_page("c")));
  const Result wrong = run(block_of_page("sh"));
  EXPECT_EQ(wrong.status, 1);
  EXPECT_EQ(wrong.output, block_of_page("text"));

  output_of("sed -i 's/length + 15/length + 4 + 15/' examples/hand_built_wqe.c");
  output_of(block_of_page("sh"));
  EXPECT_EQ(output_of("hcasim exec -- ./wqe"), "success: 'built by my hand'\n");
}

}  // namespace
}  // namespace hcasim::exec_test
