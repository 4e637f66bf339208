// The cell of a tds.AtomicCounter.
#include "core/kernel.h"

namespace lt {
namespace {

// Returns the value before the addition.
int64_t atomic_increment(Tensor& cell, int64_t amount) {
  require(cell.numel() == 1, "a counter has one element, but got ", cell);
  return __atomic_fetch_add(cell.data<int64_t>(), amount, __ATOMIC_SEQ_CST);
}
LT_KERNEL(atomic_increment);

}  // namespace
}  // namespace lt
