#include "ops/pytorch/erf.h"

#include "ops/elementwise.h"

namespace lt::ops {
namespace {

void erf(Tensor& out, const Tensor& x) {
  with_float(x.type, [&](auto zero) {
    prepare_result(out, x);
    simd::map<decltype(zero)>(kGrain / 8, [](auto v) { return vector_erf(v); }, out, x);
  });
}
LT_KERNEL(erf);

}  // namespace
}  // namespace lt::ops
