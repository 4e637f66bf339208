// Elementwise choices with PyTorch's meaning, which only Python uses. A NaN is never dropped.
#include <cmath>

#include "ops/elementwise.h"

namespace lt::ops {
namespace {

LT_BINARY(Maximum, OnNumbers<>, (a > b) | (a != a) ? a : b);
LT_BINARY(Minimum, OnNumbers<>, (a < b) | (a != a) ? a : b);
LT_UNARY(Rectify, OnNumbers<>, a <= 0 ? T(0) : a);
LT_BINARY(KeepWherePositive, OnFloats<>, b <= 0 ? T(0) : a);
LT_UNARY(RoundToEven, OnFloats<>, std::nearbyint(a));

LT_KERNEL_NAMED("maximum", binary<Maximum>);
LT_KERNEL_NAMED("maximum_scalar", with_scalar<Maximum>);
LT_KERNEL_NAMED("minimum", binary<Minimum>);
LT_KERNEL_NAMED("minimum_scalar", with_scalar<Minimum>);
LT_KERNEL_NAMED("relu", unary<Rectify>);
LT_KERNEL_NAMED("keep_where_positive", binary<KeepWherePositive>);
LT_KERNEL_NAMED("round_to_even", unary<RoundToEven>);

void where(Tensor& out, const Tensor& condition, const Tensor& x, const Tensor& y) {
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    prepare_result(out, x, y, condition);
    const auto choose = [](uint8_t chosen, T a, T b) { return chosen ? a : b; };
    map<T, uint8_t, T, T>(kGrain, choose, out, condition, x, y);
  });
}
LT_KERNEL(where);

}  // namespace
}  // namespace lt::ops
