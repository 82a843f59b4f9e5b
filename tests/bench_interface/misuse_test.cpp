#include <csignal>

#include "tests/bench_interface/bench.hpp"

namespace hcasim::runner {
namespace {

using testing::HasSubstr;

class MisusedBench : public BenchTest {
 protected:
  static void expect_error(int result, const std::string& explanation) {
    EXPECT_EQ(result, HCASIM_ERROR) << explanation;
    EXPECT_THAT(hcasim_message(), HasSubstr(explanation));
  }

  void start() {
    ASSERT_EQ(hcasim_step(bench, now, 1), HCASIM_RESET);
    ASSERT_EQ(hcasim_step(bench, now, 1), HCASIM_RUNNING);
  }

  void wait_for_a_transaction() {
    while (hcasim_receive(bench, "") == 0) {
      hcasim_next_time(bench, &now);
      ASSERT_EQ(hcasim_step(bench, now, 1), HCASIM_RUNNING) << hcasim_message();
    }
  }
};

TEST_F(MisusedBench, ABadOpenIsExplained) {
  expect_error(hcasim_open(nullptr, ""), "hcasim_open: slot is null");
  expect_error(hcasim_open("port", nullptr), "arguments is null");
  expect_error(hcasim_open("port", ""), "SCENARIO");
  expect_error(hcasim_open("port", "\"write.yaml"), "not closed");
  expect_error(hcasim_open("port", "write"), "did you mean write.yaml");
  expect_error(hcasim_open("port", "write.yaml --sede 3"), "--seed");
  expect_error(hcasim_open("port", "write.yaml -j2"), "the runs take turns");
  expect_error(hcasim_open("prot", "write.yaml"), "there is no slot 'prot'");
  for (const char* slot : {"send_queue", "peer,host=right"})
    expect_error(hcasim_open(slot, "write.yaml"), "only port, doorbell and cqe_writer");
  expect_error(hcasim_open("port", "owner_bit.yaml"), "the link is InfiniBand");
  expect_error(hcasim_open("port=write.yaml", "write.yaml"), "takes no files");
  expect_error(hcasim_open("port,reset_port=rst", "write.yaml"), "only the keys");
  expect_error(hcasim_open("port,host=left,host=right", "write.yaml"), "give one host=");
  expect_error(hcasim_open("doorbell,features=0x10000", "write.yaml"), "16 bits");
  expect_error(hcasim_open("port", "write.yaml --fst w.fst"), "a bench's simulator writes those");
  EXPECT_THAT(hcasim("run write.yaml --rtl port,bench_socket=1").err, HasSubstr("for hcasim_open"));
}

TEST_F(MisusedBench, CallsOutOfOrderAreAnswered) {
  expect_error(hcasim_step(0, 0, 0), "hcasim_step: 0 is no handle of hcasim_open");
  open("port", "write.yaml");
  expect_error(hcasim_send(bench, "tx_out", nullptr, 0), "the run has not started");
  expect_error(hcasim_data(bench, nullptr, 0), "hcasim_receive has taken no transaction");
  EXPECT_STREQ(hcasim_channel(bench), "");
  now = 5;
  start();
  expect_error(hcasim_step(bench, 4, 0), "time goes back from 5 to 4 ps");
  EXPECT_EQ(hcasim_close(bench), HCASIM_FAILED);
  EXPECT_THAT(hcasim_message(), HasSubstr("the bench has ended before the scenario"));
  expect_error(hcasim_close(bench), "is closed");
  expect_error(hcasim_receive(bench, ""), "is closed");
}

TEST_F(MisusedBench, WrongNamesAndSizesChangeNothing) {
  open("doorbell", "owner_bit.yaml --adapter connectx-5");
  start();
  wait_for_a_transaction();
  std::vector<uint8_t> bytes(HCASIM_MOST_BYTES + 1);
  unsigned long long value = 0;
  expect_error(hcasim_receive(bench, "db"), "cannot receive on 'db', only on bar");
  expect_error(hcasim_receive(bench, nullptr), "channel is null");
  expect_error(hcasim_data(bench, bytes.data(), 3), "bytes do not fit in 3");
  expect_error(hcasim_data(bench, nullptr, 256), "data is null");
  expect_error(hcasim_get(bench, "address", &value), "bar has no field 'address'; it has tuser");
  expect_error(hcasim_get(bench, "tuser", nullptr), "value is null");
  expect_error(hcasim_next_time(bench, nullptr), "picoseconds is null");
  expect_error(hcasim_set(bench, "db", "kind", 8), "0x8 is too wide for kind of db");
  expect_error(hcasim_send(bench, "bar", nullptr, 0), "cannot send on 'bar', only on db");
  expect_error(hcasim_send(bench, "db", bytes.data(), -1), "-1 is no number of bytes");
  expect_error(hcasim_send(bench, "db", bytes.data(), bytes.size()), "at most 16384 bytes");
  EXPECT_STREQ(hcasim_field(bench, -1), "");
  EXPECT_STREQ(hcasim_channel(bench), "bar");
  EXPECT_EQ(hcasim_backlog(bench, "db"), 0);
  while (hcasim_send(bench, "db", nullptr, 0) == 0) continue;
  EXPECT_THAT(hcasim_message(), HasSubstr("65536 transactions wait on db"));
}

TEST_F(MisusedBench, ASecondOpenIsAnotherBench) {
  open("doorbell", "owner_bit.yaml --adapter connectx-3");
  const int first = bench;
  open("doorbell", "owner_bit.yaml --adapter connectx-5");
  EXPECT_EQ(hcasim_family(first), 0);
  EXPECT_EQ(hcasim_close(first), HCASIM_FAILED);
  EXPECT_EQ(hcasim_family(bench), 1);
  start();
  wait_for_a_transaction();
}

TEST_F(MisusedBench, ACommandThatIsKilledIsAFailure) {
  open("port", "write.yaml");
  start();
  const std::string children = contents_of("/proc/thread-self/children");
  if (children.empty()) GTEST_SKIP() << "this kernel does not list a process's children";
  kill(std::stoi(children), SIGKILL);
  EXPECT_EQ(play([](bool /*reset*/) { return false; }), HCASIM_FAILED);
  EXPECT_THAT(hcasim_message(), HasSubstr("ended without a verdict"));
}

}  // namespace
}  // namespace hcasim::runner
