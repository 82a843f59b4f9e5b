#include <gtest/gtest.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "driver_shim/descriptors/keeper.hpp"
#include "runner/vm/streams.hpp"

namespace hcasim {
namespace {

std::string read_to_end(int file) {
  std::string all;
  std::array<char, 4096> piece{};
  for (ssize_t size = 0; (size = read(file, piece.data(), piece.size())) > 0;)
    all.append(piece.data(), size);
  return all;
}

TEST(Keeper, GivesBackWhatItWasGiven) {
  shim::Keeper keeper(256);
  for (unsigned value = 1; value < 1000; ++value) {
    const int number = keeper.keep(shim::UniqueFd(eventfd(value, EFD_CLOEXEC)).get());
    eventfd_t found = 0;
    ASSERT_EQ(eventfd_read(keeper.take_back(number).get(), &found), 0);
    ASSERT_EQ(found, value);
  }
}

TEST(Streams, OutputIsCountedWhileItIsCopied) {
  const runner::Channel guest;
  const runner::Channel stream;
  const std::string line = "a line\n";
  std::string written;
  {
    const runner::OutputRelay relay(guest, stream.near_end());
    for (int count = 0; count < 100; ++count) {
      runner::write_all(guest.far_end(), line);
      written += line;
      while (relay.copied() < written.size()) ASSERT_FALSE(relay.broken());
    }
    shutdown(guest.far_end(), SHUT_WR);
  }
  shutdown(stream.near_end(), SHUT_WR);
  EXPECT_EQ(read_to_end(stream.far_end()), written);
}

TEST(Streams, InputReachesTheGuestWithItsEnd) {
  const runner::Channel guest;
  const runner::Channel input;
  dup2(input.near_end(), STDIN_FILENO);
  runner::forward_input(guest);
  runner::write_all(input.far_end(), "typed");
  shutdown(input.far_end(), SHUT_WR);
  EXPECT_EQ(read_to_end(guest.far_end()), "typed");
}

}  // namespace
}  // namespace hcasim
