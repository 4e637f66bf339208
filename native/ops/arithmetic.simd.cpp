// The elementwise arithmetic that training steps spend time in.
#include <cmath>
#include <functional>

#include "ops/elementwise.h"

namespace lt::ops {
namespace {

LT_BINARY(Add, OnNumbers<>, a + b);
LT_BINARY(Subtract, OnNumbers<>, a - b);
LT_BINARY(SubtractFrom, OnNumbers<>, b - a);
LT_BINARY(Multiply, OnNumbers<>, (a * b));
LT_BINARY(Divide, OnNumbers<2>, quotient(a, b));
// With a NaN on either side these give `b`, as Torch7's do.
LT_BINARY(Larger, OnNumbers<>, a > b ? a : b);
LT_BINARY(Smaller, OnNumbers<>, a < b ? a : b);
LT_UNARY(Negate, OnNumbers<>, -a);
LT_UNARY(Magnitude, OnNumbers<>, std::abs(+a));
LT_UNARY(Sign, OnNumbers<>, a > 0 ? T(1) : std::less<T>()(a, 0) ? T(-1) : T(0));

LT_KERNEL_NAMED("add_scalar", with_scalar<Add>);
LT_KERNEL_NAMED("sub_scalar", with_scalar<Subtract>);
LT_KERNEL_NAMED("scalar_sub", with_scalar<SubtractFrom>);
LT_KERNEL_NAMED("mul", binary<Multiply>);
LT_KERNEL_NAMED("mul_scalar", with_scalar<Multiply>);
LT_KERNEL_NAMED("div", dividing<Divide>);
LT_KERNEL_NAMED("div_scalar", dividing_by_scalar<Divide>);
LT_KERNEL_NAMED("larger", binary<Larger>);
LT_KERNEL_NAMED("larger_scalar", with_scalar<Larger>);
LT_KERNEL_NAMED("smaller", binary<Smaller>);
LT_KERNEL_NAMED("smaller_scalar", with_scalar<Smaller>);
LT_KERNEL_NAMED("neg", unary<Negate>);
LT_KERNEL_NAMED("abs", unary<Magnitude>);
LT_KERNEL_NAMED("sign", unary<Sign>);

template <class Op>
void scaled(Tensor& out, const Tensor& x, double scale, const Tensor& y) {
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    prepare_result(out, x, y);
    const auto f = [s = convert<T>(scale)](T a, T b) { return Op::apply(a, T(s * b)); };
    map<T, T, T>(kGrain, f, out, x, y);
  });
}
LT_KERNEL_NAMED("add", scaled<Add>);
LT_KERNEL_NAMED("sub", scaled<Subtract>);

template <class Op>
void add_combined(Tensor& out, const Tensor& x, double scale, const Tensor& y, const Tensor& z) {
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    prepare_result(out, x, y, z);
    // Small integers are widened before they are divided, as in C.
    const auto f = [s = convert<T>(scale)](T a, T b, T c) { return a + Op::apply(s * b, +c); };
    map<T, T, T, T>(Op::grain, f, out, x, y, z);
  });
}
LT_KERNEL_NAMED("addcmul", add_combined<Multiply>);
LT_KERNEL_NAMED("addcdiv", add_combined<Divide>);

void clamp(Tensor& out, const Tensor& x, double low, double high) {
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    prepare_result(out, x);
    const auto f = [lo = convert<T>(low), hi = convert<T>(high)](T a) {
      return a < lo ? lo : a > hi ? hi : a;
    };
    map<T, T>(kGrain, f, out, x);
  });
}
LT_KERNEL(clamp);

void lerp(Tensor& out, const Tensor& x, const Tensor& y, double weight) {
  with_float(x.type, [&](auto zero) {
    using T = decltype(zero);
    prepare_result(out, x, y);
    map<T, T, T>(kGrain, [w = T(weight)](T a, T b) { return a + w * (b - a); }, out, x, y);
  });
}
LT_KERNEL(lerp);

}  // namespace
}  // namespace lt::ops
