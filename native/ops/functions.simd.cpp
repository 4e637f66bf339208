// Elementary functions that have a vector form.
#include <cmath>

#include "ops/elementwise.h"
#include "ops/library_exp.h"

namespace lt::ops {
namespace {

// Floats use the vector form. Doubles use the C library's, so that `x:log()` has the very bits of
// `math.log` and of Torch7: scripts take the floor of such values.
template <class Op>
void transcendental(Tensor& out, const Tensor& x) {
  with_float(x.type, [&](auto zero) {
    prepare_result(out, x);
    if constexpr (std::is_same_v<decltype(zero), float>) {
      simd::map<float>(kGrain / 4, [](auto v) { return Op::vector(v); }, out, x);
    } else {
      map_runs<double, double>(kGrain / 16, [](auto... run) { Op::doubles(run...); }, out, x);
    }
  });
}

#define LT_TRANSCENDENTAL(name, ...)                                             \
  struct name##_op {                                                             \
    static auto vector(simd::Vec<float> v) { return simd::name(v); }             \
    static void doubles(int64_t n, double* to, const double* x) { __VA_ARGS__; } \
  };                                                                             \
  LT_KERNEL_NAMED(#name, transcendental<name##_op>)

LT_TRANSCENDENTAL(exp, simd::map_through_exp(n, to, x, 1, [](auto e) { return e; }));
LT_TRANSCENDENTAL(sigmoid, simd::map_through_exp(n, to, x, -1, [](auto e) { return 1 / (1 + e); }));
LT_TRANSCENDENTAL(log, std::transform(x, x + n, to, [](double a) { return std::log(a); }));
LT_TRANSCENDENTAL(tanh, std::transform(x, x + n, to, [](double a) { return std::tanh(a); }));

LT_UNARY(Root, OnFloats<2>, std::sqrt(a));
LT_UNARY(InverseRoot, OnFloats<4>, 1 / std::sqrt(a));
LT_UNARY(Inverse, OnFloats<2>, 1 / a);
LT_UNARY(Floor, OnFloats<>, std::floor(a));
LT_UNARY(Ceiling, OnFloats<>, std::ceil(a));
LT_UNARY(Truncate, OnFloats<>, std::trunc(a));
LT_UNARY(Fraction, OnFloats<>, a - std::trunc(a));
LT_UNARY(Square, OnFloats<>, (a * a));
LT_UNARY(Cube, OnFloats<>, a * a * a);
LT_UNARY(InverseSquare, OnFloats<2>, 1 / (a * a));
LT_BINARY(Power, OnFloats<64>, std::pow(a, b));

LT_KERNEL_NAMED("sqrt", unary<Root>);
LT_KERNEL_NAMED("rsqrt", unary<InverseRoot>);
LT_KERNEL_NAMED("reciprocal", unary<Inverse>);
LT_KERNEL_NAMED("floor", unary<Floor>);
LT_KERNEL_NAMED("ceil", unary<Ceiling>);
LT_KERNEL_NAMED("trunc", unary<Truncate>);
LT_KERNEL_NAMED("frac", unary<Fraction>);

void pow_scalar(Tensor& out, const Tensor& x, double exponent) {
  if (exponent == 2) return unary<Square>(out, x);
  if (exponent == 3) return unary<Cube>(out, x);
  if (exponent == 0.5) return unary<Root>(out, x);
  if (exponent == -0.5) return unary<InverseRoot>(out, x);
  if (exponent == -1) return unary<Inverse>(out, x);
  if (exponent == -2) return unary<InverseSquare>(out, x);
  with_scalar<Power>(out, x, exponent);
}
LT_KERNEL(pow_scalar);

}  // namespace
}  // namespace lt::ops
