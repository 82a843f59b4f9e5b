#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

// Between the bench library, in the user's simulator, and the `hcasim run` that it has started. The
// command speaks first, and from then on answers each Step with one message. Times are picoseconds
// since the latest Begin.
namespace hcasim::rtl::bench {

inline constexpr uint32_t kMostBytes = 16384;

struct Field {
  std::string name;
  uint32_t width = 0;

  auto members() { return std::tie(name, width); }
};

struct Channel {
  std::string name;
  bool to_bench = false;
  uint32_t most_bytes = 0;
  std::vector<Field> fields;

  auto members() { return std::tie(name, to_bench, most_bytes, fields); }
};

/// One transfer on a channel, or one packet of a stream.
struct Transaction {
  /// Its place among the channels of the Begin.
  uint32_t channel = 0;
  /// One for each of the channel's fields.
  std::vector<uint64_t> values;
  std::vector<uint8_t> data;

  auto members() { return std::tie(channel, values, data); }
};

/// What one side has done since its last message.
struct Traffic {
  std::vector<Transaction> sent;
  /// The channel of each transaction that it has taken.
  std::vector<uint32_t> taken;

  bool empty() const { return sent.empty() && taken.empty(); }
  auto members() { return std::tie(sent, taken); }
};

/// The bench's design is to be a new block, fresh from reset.
struct Begin {
  uint32_t family = 0;
  std::vector<Channel> channels;

  auto members() { return std::tie(family, channels); }
};

/// The model may run up to `now`, and what was sent reaches it then.
struct Step {
  uint64_t now = 0;
  bool idle = false;
  Traffic traffic;

  auto members() { return std::tie(now, idle, traffic); }
};

/// The model has done so, and goes on once the bench has reached `next`.
struct Pause {
  uint64_t next = 0;
  Traffic traffic;

  auto members() { return std::tie(next, traffic); }
};

struct End {
  int32_t exit_status = 0;

  auto members() { return std::tie(exit_status); }
};

using Message = std::variant<Begin, Step, Pause, End>;

/// These wait, on a stream socket. If the other side has gone, they fail and raise no signal.
bool send_message(int socket, Message message);
std::optional<Message> receive_message(int socket);

}  // namespace hcasim::rtl::bench
