// Preloaded into a stock program: writes each region, as it is deregistered, to a file named after
// its device.
#include <dlfcn.h>
#include <infiniband/verbs.h>

#include <fstream>

extern "C" int ibv_dereg_mr(ibv_mr* mr) {
  std::ofstream(mr->context->device->name)
      .write(static_cast<const char*>(mr->addr), static_cast<std::streamsize>(mr->length));
  return reinterpret_cast<decltype(&ibv_dereg_mr)>(dlsym(RTLD_NEXT, "ibv_dereg_mr"))(mr);
}
