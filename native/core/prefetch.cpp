// Lets Lua ask for memory before it needs it (lua/nngraph/footprint.lua).
#include "core/kernel.h"

namespace lt {
namespace {

// The addresses are never read, so they may be stale.
void prefetch(void* addresses, int64_t count) {
  for (int64_t i = 0; i < count; ++i) __builtin_prefetch(static_cast<void**>(addresses)[i], 0, 2);
}
LT_KERNEL(prefetch);

}  // namespace
}  // namespace lt
