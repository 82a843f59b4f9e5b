// Two ranks exchange messages of each of UCX's protocols, reduce, and use a window. All is checked.

#include <mpi.h>

#include <cstdio>
#include <numeric>
#include <vector>

namespace {

void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "wrong result of %s\n", what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

std::vector<long> pattern(int rank, int count) {
  std::vector<long> values(count);
  std::iota(values.begin(), values.end(), 1000003L * rank + count);
  return values;
}

void exchange(int rank, int count) {
  const int peer = 1 - rank;
  std::vector<long> received(count);
  MPI_Sendrecv(pattern(rank, count).data(), count, MPI_LONG, peer, 0, received.data(), count,
               MPI_LONG, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  expect(received == pattern(peer, count), "an exchange");

  MPI_Allreduce(MPI_IN_PLACE, received.data(), count, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
  expect(received == pattern(1, count), "a reduction");
}

void use_window(int rank) {
  constexpr int kCount = 4096;
  constexpr long kAdditions = 50;
  const int peer = 1 - rank;
  // The last two words are counters.
  std::vector<long> memory(kCount + 2);
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(memory.data(), sizeof(long) * memory.size(), sizeof(long), MPI_INFO_NULL,
                 MPI_COMM_WORLD, &window);
  MPI_Win_lock_all(0, window);
  const std::vector<long> sent = pattern(rank, kCount);
  std::vector<long> fetched(kCount);
  MPI_Put(sent.data(), kCount, MPI_LONG, peer, 0, kCount, MPI_LONG, window);
  MPI_Win_flush(peer, window);
  MPI_Get(fetched.data(), kCount, MPI_LONG, peer, 0, kCount, MPI_LONG, window);
  for (long i = 0; i < kAdditions; ++i) {
    const long one = 1;
    long before = -1;
    MPI_Fetch_and_op(&one, &before, MPI_LONG, peer, kCount, MPI_SUM, window);
    MPI_Win_flush(peer, window);
    expect(before == i, "an atomic addition");
    const int step = 0x101;
    int short_before = -1;
    MPI_Fetch_and_op(&step, &short_before, MPI_INT, peer, kCount + 1, MPI_SUM, window);
    MPI_Win_flush(peer, window);
    expect(short_before == i * step, "an atomic addition of 4 bytes");
  }
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);

  std::vector<long> wanted = pattern(peer, kCount);
  wanted.insert(wanted.end(), {kAdditions, kAdditions * 0x101});
  expect(fetched == sent && memory == wanted, "a put and a get");
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int count = 1; count <= 1 << 18; count *= 8) exchange(rank, count);
  use_window(rank);
  MPI_Finalize();
  std::printf("rank %d is right\n", rank);
}
