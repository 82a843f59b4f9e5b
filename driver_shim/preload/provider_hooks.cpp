#include "driver_shim/preload/provider_hooks.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "driver_shim/client/hidden_symbol.hpp"
#include "driver_shim/preload/connection.hpp"
#include "driver_shim/preload/remote_link.hpp"
#include "driver_shim/preload/spin.hpp"

namespace hcasim::shim {
namespace {

/// A fabric has one kind of adapter, and so a process has one provider.
std::atomic<decltype(ibv_context_ops::poll_cq)> provider_poll;

[[gnu::tls_model("initial-exec")]] thread_local constinit Spin spin;

int poll_cq(ibv_cq* cq, int room, ibv_wc* completions) {
  const auto poll = provider_poll.load(std::memory_order_relaxed);
  int found = poll(cq, room, completions);
  if (found == 0) {
    if (!RemoteLink::get().reaches(cq->context->cmd_fd)) return -EIO;
    if (!spin.count_empty_poll()) return 0;
    Connection& connection = *Connection::existing();
    connection.end_posts();
    if (spin.should_check_simulator()) connection.check_simulator();
    if (!spin.should_nap(connection.posts_begun())) return 0;
    connection.nap().announce();
    found = poll(cq, room, completions);
    if (found == 0) {
      connection.nap().take(Spin::kNap);
      return 0;
    }
  }
  spin.end();
  return found;
}

/// Both providers let a program say where their rings go, in the same way.
struct RingAllocators {
  void* (*take)(size_t size, void* context);
  void (*give_back)(void* pages, void* context);
  void* context;
};

void set_allocators(RingAllocators allocators) {
  constexpr int kBufferAllocators = 1;
  Dl_info provider{};
  if (dladdr(reinterpret_cast<void*>(provider_poll.load()), &provider) == 0) return;
  void* library = dlopen(provider.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  for (const char* name : {"mlx5dv_set_context_attr", "mlx4dv_set_context_attr"}) {
    if (const auto set = reinterpret_cast<int (*)(void*, int, void*)>(dlsym(library, name))) {
      set(allocators.context, kBufferAllocators, &allocators);
      return;
    }
  }
}

/// libmlx5 ignores these while it has allocators.
bool user_chooses_pages() {
  return getenv("MLX_QP_ALLOC_TYPE") != nullptr || getenv("MLX_CQ_ALLOC_TYPE") != nullptr ||
         getenv("MLX_SRQ_ALLOC_TYPE") != nullptr;
}

void give_back_ring(void* pages, void* /*context*/) { Connection::get().give_back_ring(pages); }

void* take_ring(size_t size, void* context) {
  if (user_chooses_pages()) set_allocators({nullptr, give_back_ring, context});
  return Connection::get().take_ring(size);
}

}  // namespace

void hook_provider(ibv_context& context) {
  if (context.ops.poll_cq == poll_cq) return;
  provider_poll = std::exchange(context.ops.poll_cq, poll_cq);
  // A program that sets allocators itself overrules this. Its rings work too, but more slowly.
  if (!user_chooses_pages()) set_allocators({take_ring, give_back_ring, &context});
  forward_doorbells(&context);
}

}  // namespace hcasim::shim

/// A provider calls this while it makes a context. Standing in for ibv_open_device instead would
/// miss the direct verbs, and programs that look their verbs up with dlsym.
extern "C" int ibv_cmd_query_device_any(ibv_context* context, const void* input, void* attributes,
                                        size_t size, void* response, size_t* response_size) {
  using namespace hcasim::shim;
  RemoteLink::introduce(context);
  return next<ibv_cmd_query_device_any>("ibv_cmd_query_device_any")(context, input, attributes,
                                                                    size, response, response_size);
}

/// Without netlink the list is in the order of a directory, but programs take its first entry for
/// adapter 0.
extern "C" ibv_device** ibv_get_device_list(int* count) {
  int found = 0;
  ibv_device** list = hcasim::shim::next<ibv_get_device_list>("ibv_get_device_list")(&found);
  if (list == nullptr) found = 0;
  std::sort(list, list + found, [](const ibv_device* a, const ibv_device* b) {
    return strverscmp(a->name, b->name) < 0;
  });
  if (count != nullptr) *count = found;
  return list;
}

/// A duplicate of a device's descriptor is no device here, which libibverbs would call EINVAL.
extern "C" ibv_context* ibv_import_device(int /*fd*/) {
  errno = EOPNOTSUPP;
  return nullptr;
}
