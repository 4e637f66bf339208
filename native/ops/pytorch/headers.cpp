// New headers for Python, each made in one call, since a call costs more than the work.
// The caller owns the reference.
#include "core/kernel.h"

namespace lt::ops {
namespace {

void* new_alias(const Tensor& x) { return new Tensor(x); }
LT_HEADER_KERNEL(new_alias);

void* new_sized(int type, const Shape& sizes) {
  require(type >= LT_BYTE && type <= LT_DOUBLE, "unknown element type ", type);
  return new Tensor(type, sizes);
}
LT_KERNEL(new_sized);

// `shift` is added to the offset of `x`. No strides mean contiguous ones.
void* new_view(const Tensor& x, int64_t shift, const Shape& sizes, const Shape& strides) {
  Tensor view = x.blank();
  view.set(x.get_storage(), checked_sum(x.storageOffset, shift), sizes, strides);
  return new Tensor(view);
}
LT_HEADER_KERNEL(new_view);

}  // namespace
}  // namespace lt::ops
