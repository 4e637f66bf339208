// Activations with PyTorch's meaning. Torch7's drop a NaN, or lose the digits of a small input.
#include "nn/logistic.h"
#include "ops/elementwise.h"
#include "ops/pytorch/erf.h"

namespace lt::ops {
namespace {

constexpr int64_t kCostly = kGrain / 4;

template <class V>
LT_INLINE V constant(V, double value) {
  return simd::broadcast(static_cast<simd::Element<V>>(value));
}

// e^x - 1, for x <= 0.
template <class V>
LT_INLINE V expm1_below_zero(V x) {
  simd::Mask<V> exponent;
  const V fraction = simd::reduced_expm1(simd::max(constant(x, -40), x), exponent);
  const V scale = simd::power_of_two<V>(exponent);
  return simd::fma(scale, fraction, scale - 1);
}

// relu6(x + 3) / 6
template <class V>
LT_INLINE V ramp(V x) {
  return simd::min(constant(x, 6), simd::max(V{}, x + 3)) / 6;
}

template <class V>
LT_INLINE V normal_distribution(V x) {
  return (vector_erf(x * constant(x, M_SQRT1_2)) + 1) / 2;
}

template <class V>
LT_INLINE V normal_density(V x) {
  return simd::exp(x * x / -2) * constant(x, M_2_SQRTPI * M_SQRT1_2 / 2);
}

// GELU's approximation is x * sigmoid(x * cubic_gain(x, 1)), and 3 gives that argument's slope.
template <class V>
LT_INLINE V cubic_gain(V x, double order) {
  return (x * x * constant(x, 0.044715 * order) + 1) * constant(x, 2 * M_2_SQRTPI * M_SQRT1_2);
}

// The slope of x * sigmoid(u), where x times the slope of u is `rate`.
template <class V>
LT_INLINE V gated_slope(V u, V rate) {
  const V gate = simd::sigmoid(u);
  return gate * (rate * (1 - gate) + 1);
}

template <class V>
LT_INLINE V mish_slope(V x) {
  const V gate = simd::tanh(simd::softplus(x));
  return gate + x * simd::sigmoid(x) * (1 - gate * gate);
}

template <class Activation>
void forward(Tensor& out, const Tensor& x, double a, double b) {
  with_float(x.type, [&](auto zero) {
    prepare_result(out, x);
    const auto f = [=](auto x) { return Activation::value(x, constant(x, a), constant(x, b)); };
    simd::map<decltype(zero)>(Activation::grain, f, out, x);
  });
}

template <class Activation>
void backward(Tensor& out, const Tensor& g, const Tensor& x, double a, double b) {
  with_float(x.type, [&](auto zero) {
    prepare_result(out, x, g);
    const auto f = [=](auto g, auto x) {
      return Activation::gradient(g, x, constant(x, a), constant(x, b));
    };
    simd::map<decltype(zero)>(Activation::grain, f, out, g, x);
  });
}

// Declares the kernels `name` and `name`_backward. The expressions see the input `x`, two settings
// `a` and `b`, and the result's gradient `g`.
#define LT_ACTIVATION(name, cost, value_expression, gradient_expression)      \
  struct name {                                                               \
    static constexpr int64_t grain = cost;                                    \
    template <class V>                                                        \
    static V value(V x, [[maybe_unused]] V a, [[maybe_unused]] V b) {         \
      return value_expression;                                                \
    }                                                                         \
    template <class V>                                                        \
    static V gradient(V g, V x, [[maybe_unused]] V a, [[maybe_unused]] V b) { \
      return gradient_expression;                                             \
    }                                                                         \
  };                                                                          \
  LT_KERNEL_NAMED("activation_" #name, forward<name>);                        \
  LT_KERNEL_NAMED("activation_" #name "_backward", backward<name>)

// clang-format off
LT_ACTIVATION(threshold, kGrain, x <= a ? b : x, x <= a ? V{} : g);
LT_ACTIVATION(hardtanh, kGrain, x < a ? a : x > b ? b : x, (x <= a) | (x >= b) ? V{} : g);
LT_ACTIVATION(hardsigmoid, kGrain, ramp(x), simd::abs(x) < 3 ? g / 6 : V{});
LT_ACTIVATION(hardswish, kGrain, x * ramp(x),
              x <= -3 ? V{} : x < 3 ? g * (x / 3 + constant(x, 0.5)) : g);
LT_ACTIVATION(softsign, kGrain, x / (simd::abs(x) + 1),
              g / (simd::abs(x) + 1) / (simd::abs(x) + 1));
LT_ACTIVATION(elu, kCostly, x <= 0 ? expm1_below_zero(x) * (a * b) : x * b,
              x <= 0 ? g * (a * b) * simd::exp(x) : g * b);
LT_ACTIVATION(softplus, kCostly, x * a > b ? x : simd::softplus(x * a) / a,
              x * a > b ? g : g * simd::sigmoid(x * a));
LT_ACTIVATION(silu, kCostly, x * simd::sigmoid(x), g * gated_slope(x, x));
LT_ACTIVATION(mish, kCostly, x * simd::tanh(simd::softplus(x)), g * mish_slope(x));
LT_ACTIVATION(gelu, kCostly, x * normal_distribution(x),
              g * (normal_distribution(x) + x * normal_density(x)));
LT_ACTIVATION(tanh_gelu, kCostly, x * simd::sigmoid(x * cubic_gain(x, 1)),
              g * gated_slope(x * cubic_gain(x, 1), x * cubic_gain(x, 3)));
// clang-format on

}  // namespace
}  // namespace lt::ops
