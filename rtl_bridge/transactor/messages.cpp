#include "rtl_bridge/transactor/messages.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <span>
#include <stdexcept>

namespace hcasim::rtl::bench {
namespace {

struct Header {
  uint32_t kind;
  uint32_t size;
};

struct Packer {
  void copy(const void* value, size_t size) { bytes.append(static_cast<const char*>(value), size); }

  std::string bytes;
};

struct Unpacker {
  void copy(void* value, size_t size) {
    if (size > rest.size()) throw std::runtime_error("a message between bench and model is short");
    rest.remove_prefix(rest.copy(static_cast<char*>(value), size));
  }

  std::string_view rest;
};

/// Both sides are on one machine, so numbers go as they are.
template <class Io, class Value>
void transfer(Io& io, Value& value) {
  if constexpr (std::is_arithmetic_v<Value>) {
    io.copy(&value, sizeof value);
  } else if constexpr (requires { value.members(); }) {
    std::apply([&io](auto&... member) { (transfer(io, member), ...); }, value.members());
  } else {
    auto count = static_cast<uint32_t>(value.size());
    transfer(io, count);
    value.resize(count);
    if constexpr (std::is_arithmetic_v<typename Value::value_type>) {
      io.copy(value.data(), std::span(value).size_bytes());
    } else {
      for (auto& element : value) transfer(io, element);
    }
  }
}

template <size_t Kind = 0>
std::optional<Message> unpack(uint32_t kind, Unpacker unpacker) {
  if constexpr (Kind == std::variant_size_v<Message>) {
    return std::nullopt;
  } else {
    if (kind != Kind) return unpack<Kind + 1>(kind, unpacker);
    std::variant_alternative_t<Kind, Message> message;
    transfer(unpacker, message);
    return message;
  }
}

/// Repeats `call`, which is `send` or `recv`, until it has moved all the bytes.
template <class Call>
bool move_all(Call call, int socket, void* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t moved = call(socket, static_cast<char*>(bytes) + done, size - done, MSG_NOSIGNAL);
    if (moved > 0) done += moved;
    if (moved == 0 || (moved < 0 && errno != EINTR)) return false;
  }
  return true;
}

}  // namespace

bool send_message(int socket, Message message) {
  Packer packer{std::string(sizeof(Header), '\0')};
  std::visit([&packer](auto& content) { transfer(packer, content); }, message);
  std::string& bytes = packer.bytes;
  const Header header{static_cast<uint32_t>(message.index()),
                      static_cast<uint32_t>(bytes.size() - sizeof(Header))};
  std::memcpy(bytes.data(), &header, sizeof header);
  return move_all(::send, socket, bytes.data(), bytes.size());
}

std::optional<Message> receive_message(int socket) {
  Header header{};
  if (!move_all(::recv, socket, &header, sizeof header)) return std::nullopt;
  std::string bytes(header.size, '\0');
  if (!move_all(::recv, socket, bytes.data(), bytes.size())) return std::nullopt;
  return unpack(header.kind, {bytes});
}

}  // namespace hcasim::rtl::bench
