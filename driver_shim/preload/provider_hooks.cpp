#include "driver_shim/preload/provider_hooks.hpp"

#include "driver_shim/client/hidden_symbol.hpp"
#include "driver_shim/preload/connection.hpp"
#include "driver_shim/preload/remote_link.hpp"

namespace hcasim::shim {
namespace {

/// A fabric has one kind of adapter, and so a process has one provider.
std::atomic<decltype(ibv_context_ops::poll_cq)> provider_poll;

int poll_cq(ibv_cq* cq, int room, ibv_wc* completions) {
  const int found = provider_poll.load(std::memory_order_relaxed)(cq, room, completions);
  if (found != 0) return found;
  Connection& connection = *Connection::existing();
  connection.note_empty_poll();
  return connection.lost() ? -EIO : 0;
}

/// Both providers let a program say where their rings go, in the same way. A program that does so
/// itself overrules this.
void supply_rings(ibv_context& context) {
  constexpr int kBufferAllocators = 1;
  struct {
    void* (*take)(size_t size, void* data);
    void (*give_back)(void* pages, void* data);
    void* data;
  } allocators{[](size_t size, void*) { return Connection::get().take_ring(size); },
               [](void* pages, void*) { Connection::get().give_back_ring(pages); }};

  Dl_info provider{};
  if (dladdr(reinterpret_cast<void*>(provider_poll.load()), &provider) == 0) return;
  void* library = dlopen(provider.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  for (const char* name : {"mlx5dv_set_context_attr", "mlx4dv_set_context_attr"}) {
    if (void* set = dlsym(library, name)) {
      reinterpret_cast<int (*)(ibv_context*, int, void*)>(set)(&context, kBufferAllocators,
                                                               &allocators);
      return;
    }
  }
}

}  // namespace

void hook_provider(ibv_context& context) {
  if (context.ops.poll_cq == poll_cq) return;
  provider_poll = std::exchange(context.ops.poll_cq, poll_cq);
  supply_rings(context);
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
