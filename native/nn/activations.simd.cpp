// Elementwise activations. At a kink, and for NaN, each takes the branch that Torch7 takes.
#include <functional>

#include "core/generator.h"
#include "nn/arguments.h"
#include "nn/logistic.h"

namespace lt::nn {
namespace {

using simd::broadcast;

constexpr int64_t kCheap = kGrain, kCostly = kGrain / 4;

// In place, the result becomes a view of `source`, unless that is expanded and so has no room for a
// value per element.
void place_result(Tensor& result, const Tensor& source, const Tensor& like, bool in_place) {
  require_layer_type(result, source);
  if (in_place && !may_self_overlap(source)) return result.set(source);
  if (in_place && &result != &source) result.set(Tensor(source.type));
  result.resize_as(like);
}

// output = f(input, constants...), all as vectors.
template <class F, class... Constants>
void forward(int64_t grain, const Tensor& input, Tensor& output, bool in_place, F f,
             Constants... constants) {
  with_float(input.type, [&](auto zero) {
    using T = decltype(zero);
    place_result(output, input, input, in_place);
    simd::map<T>(grain, [=](auto x) { return f(x, broadcast(T(constants))...); }, output, input);
  });
}

// grad_input = f(grad_output, saved, constants...), where `saved` is the input or the output.
template <class F, class... Constants>
void backward(int64_t grain, const Tensor& saved, const Tensor& grad_output, Tensor& grad_input,
              bool in_place, F f, Constants... constants) {
  with_float(saved.type, [&](auto zero) {
    using T = decltype(zero);
    require_paired(saved, "input", grad_output, "gradOutput");
    place_result(grad_input, grad_output, saved, in_place);
    simd::map<T>(
        grain, [=](auto g, auto x) { return f(g, x, broadcast(T(constants))...); }, grad_input,
        grad_output, saved);
  });
}

// For activations whose gradient is computed from their output.
const Tensor& checked_output(const Tensor& output, const Tensor& grad_output) {
  require_paired(output, "output", grad_output, "gradOutput");
  return output;
}

template <class V>
LT_INLINE V one(V) {
  return broadcast(simd::Element<V>(1));
}

// Torch7 passes NaN on only in place.
void Threshold_updateOutput(const Tensor& input, Tensor& output, double limit, double value,
                            bool in_place) {
  if (in_place) {
    const auto f = [](auto x, auto limit, auto value) { return x <= limit ? value : x; };
    return forward(kCheap, input, output, true, f, limit, value);
  }
  const auto f = [](auto x, auto limit, auto value) { return x > limit ? x : value; };
  forward(kCheap, input, output, false, f, limit, value);
}
LT_THNN(Threshold_updateOutput);

void Threshold_updateGradInput(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                               double limit, double /*value*/, bool in_place) {
  if (in_place) {
    const auto f = [](auto g, auto x, auto limit) { return x <= limit ? decltype(g){} : g; };
    return backward(kCheap, input, grad_output, grad_input, true, f, limit);
  }
  const auto f = [](auto g, auto x, auto limit) { return x > limit ? g : decltype(g){}; };
  backward(kCheap, input, grad_output, grad_input, false, f, limit);
}
LT_THNN(Threshold_updateGradInput);

void LeakyReLU_updateOutput(const Tensor& input, Tensor& output, double slope, bool in_place) {
  const auto f = [](auto x, auto slope) { return x > 0 ? x : x * slope; };
  forward(kCheap, input, output, in_place, f, slope);
}
LT_THNN(LeakyReLU_updateOutput);

void LeakyReLU_updateGradInput(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                               double slope, bool in_place) {
  const auto f = [](auto g, auto x, auto slope) { return x > 0 ? g : g * slope; };
  backward(kCheap, input, grad_output, grad_input, in_place, f, slope);
}
LT_THNN(LeakyReLU_updateGradInput);

void RReLU_updateOutput(const Tensor& input, Tensor& output, Tensor& noise, double lower,
                        double upper, bool train, bool in_place, Generator& generator) {
  if (!train) return LeakyReLU_updateOutput(input, output, (lower + upper) / 2, in_place);
  with_float(input.type, [&](auto zero) {
    using T = decltype(zero);
    shape_like(noise, input);
    const auto draw = [&](int64_t count, T* slopes, const T* x) {
      for (int64_t i = 0; i < count; ++i) {
        slopes[i] = x[i] <= 0 ? T(generator.uniform() * (upper - lower) + lower) : T(1);
      }
    };
    write_in_order<T, T>(draw, noise, input);
  });
  backward(kCheap, noise, input, output, in_place, std::multiplies<>());
}
LT_THNN(RReLU_updateOutput);

void RReLU_updateGradInput(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                           const Tensor& noise, double lower, double upper, bool train,
                           bool in_place) {
  if (!train) {
    return LeakyReLU_updateGradInput(input, grad_output, grad_input, (lower + upper) / 2, in_place);
  }
  require_paired(input, "input", noise, "the noise of the last forward");
  backward(kCheap, noise, grad_output, grad_input, in_place, std::multiplies<>());
}
LT_THNN(RReLU_updateGradInput);

void HardTanh_updateOutput(const Tensor& input, Tensor& output, double low, double high,
                           bool in_place) {
  const auto f = [](auto x, auto low, auto high) { return x < low ? low : x <= high ? x : high; };
  forward(kCheap, input, output, in_place, f, low, high);
}
LT_THNN(HardTanh_updateOutput);

void HardTanh_updateGradInput(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                              double low, double high, bool in_place) {
  const auto f = [](auto g, auto x, auto low, auto high) {
    return (x <= low) | (x >= high) ? decltype(g){} : g;
  };
  backward(kCheap, input, grad_output, grad_input, in_place, f, low, high);
}
LT_THNN(HardTanh_updateGradInput);

void HardShrink_updateOutput(const Tensor& input, Tensor& output, double lambda) {
  const auto f = [](auto x, auto lambda) { return simd::abs(x) > lambda ? x : decltype(x){}; };
  forward(kCheap, input, output, false, f, lambda);
}
LT_THNN(HardShrink_updateOutput);

void SoftShrink_updateOutput(const Tensor& input, Tensor& output, double lambda) {
  const auto f = [](auto x, auto lambda) {
    return x > lambda ? x - lambda : x < -lambda ? x + lambda : decltype(x){};
  };
  forward(kCheap, input, output, false, f, lambda);
}
LT_THNN(SoftShrink_updateOutput);

void shrink_backward(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                     double lambda) {
  const auto f = [](auto g, auto x, auto lambda) {
    return simd::abs(x) > lambda ? g : decltype(g){};
  };
  backward(kCheap, input, grad_output, grad_input, false, f, lambda);
}
LT_KERNEL_NAMED("THNN.HardShrink_updateGradInput", shrink_backward);
LT_KERNEL_NAMED("THNN.SoftShrink_updateGradInput", shrink_backward);

void Abs_updateOutput(const Tensor& input, Tensor& output) {
  forward(kCheap, input, output, false, [](auto x) { return simd::abs(x); });
}
LT_THNN(Abs_updateOutput);

void Abs_updateGradInput(const Tensor& input, const Tensor& grad_output, Tensor& grad_input) {
  const auto f = [](auto g, auto x) { return x >= 0 ? g : -g; };
  backward(kCheap, input, grad_output, grad_input, false, f);
}
LT_THNN(Abs_updateGradInput);

void Square_updateOutput(const Tensor& input, Tensor& output) {
  forward(kCheap, input, output, false, [](auto x) { return x * x; });
}
LT_THNN(Square_updateOutput);

void Square_updateGradInput(const Tensor& input, const Tensor& grad_output, Tensor& grad_input) {
  const auto f = [](auto g, auto x) { return g * (x + x); };
  backward(kCheap, input, grad_output, grad_input, false, f);
}
LT_THNN(Square_updateGradInput);

// Torch7 takes an epsilon, and does not use it.
void Sqrt_updateOutput(const Tensor& input, Tensor& output, double /*eps*/) {
  forward(kCostly, input, output, false, [](auto x) { return simd::sqrt(x); });
}
LT_THNN(Sqrt_updateOutput);

void Sqrt_updateGradInput(const Tensor* /*input*/, const Tensor& grad_output, Tensor& grad_input,
                          const Tensor& output) {
  const auto f = [](auto g, auto y) { return y == 0 ? decltype(g){} : g / (y + y); };
  backward(kCostly, checked_output(output, grad_output), grad_output, grad_input, false, f);
}
LT_THNN(Sqrt_updateGradInput);

void Tanh_updateOutput(const Tensor& input, Tensor& output) {
  forward(kCostly, input, output, false, [](auto x) { return simd::tanh(x); });
}
LT_THNN(Tanh_updateOutput);

void Tanh_updateGradInput(const Tensor* /*input*/, const Tensor& grad_output, Tensor& grad_input,
                          const Tensor& output) {
  const auto f = [](auto g, auto y) { return g * simd::fma(-y, y, one(y)); };
  backward(kCheap, checked_output(output, grad_output), grad_output, grad_input, false, f);
}
LT_THNN(Tanh_updateGradInput);

void Sigmoid_updateOutput(const Tensor& input, Tensor& output) {
  forward(kCostly, input, output, false, [](auto x) { return simd::sigmoid(x); });
}
LT_THNN(Sigmoid_updateOutput);

void Sigmoid_updateGradInput(const Tensor* /*input*/, const Tensor& grad_output, Tensor& grad_input,
                             const Tensor& output) {
  const auto f = [](auto g, auto y) { return g * (one(y) - y) * y; };
  backward(kCheap, checked_output(output, grad_output), grad_output, grad_input, false, f);
}
LT_THNN(Sigmoid_updateGradInput);

void ELU_updateOutput(const Tensor& input, Tensor& output, double alpha, bool in_place) {
  const auto f = [](auto x, auto alpha) { return x <= 0 ? (simd::exp(x) - one(x)) * alpha : x; };
  forward(kCostly, input, output, in_place, f, alpha);
}
LT_THNN(ELU_updateOutput);

void ELU_updateGradInput(const Tensor* /*input*/, const Tensor& grad_output, Tensor& grad_input,
                         const Tensor& output, double alpha, bool in_place) {
  const auto f = [](auto g, auto y, auto alpha) { return y <= 0 ? g * (y + alpha) : g; };
  backward(kCheap, checked_output(output, grad_output), grad_output, grad_input, in_place, f,
           alpha);
}
LT_THNN(ELU_updateGradInput);

void SoftPlus_updateOutput(const Tensor& input, Tensor& output, double beta, double limit) {
  const auto f = [](auto x, auto beta, auto limit) {
    return x * beta > limit ? x : simd::softplus(x * beta) / beta;
  };
  forward(kCostly, input, output, false, f, beta, limit);
}
LT_THNN(SoftPlus_updateOutput);

// The slope is 1 - e^(-beta y), in a form that keeps its relative accuracy where y is tiny.
void SoftPlus_updateGradInput(const Tensor* /*input*/, const Tensor& grad_output,
                              Tensor& grad_input, const Tensor& output, double beta, double limit) {
  const auto f = [](auto g, auto y, auto beta, auto limit) {
    using V = decltype(y);
    simd::Mask<V> exponent;
    const V fraction = simd::reduced_expm1(-simd::min(40 * one(y), y * beta), exponent);
    const V scale = simd::power_of_two<V>(exponent);
    return y * beta > limit ? g : g * simd::fma(-scale, fraction, one(y) - scale);
  };
  backward(kCostly, checked_output(output, grad_output), grad_output, grad_input, false, f, beta,
           limit);
}
LT_THNN(SoftPlus_updateGradInput);

void LogSigmoid_updateOutput(const Tensor& input, Tensor& output, Tensor* /*buffer*/) {
  forward(kCostly, input, output, false, [](auto x) { return -simd::softplus(-x); });
}
LT_THNN(LogSigmoid_updateOutput);

void LogSigmoid_updateGradInput(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                                Tensor* /*buffer*/) {
  const auto f = [](auto g, auto x) { return g * simd::sigmoid(-x); };
  backward(kCostly, input, grad_output, grad_input, false, f);
}
LT_THNN(LogSigmoid_updateGradInput);

// The two halves of a tensor along a dimension that counts from 1.
std::pair<Tensor, Tensor> halves(const Tensor& whole, int dimension) {
  whole.require_dim(dimension - 1);
  const int64_t size = whole.size[dimension - 1];
  require(size % 2 == 0, "Halving dimension must be even. Dim ", dimension, " is size ", size);
  return {whole.narrow(dimension - 1, 0, size / 2),
          whole.narrow(dimension - 1, size / 2, size / 2)};
}

constexpr auto kGated = [](auto value, auto gate) { return value * simd::sigmoid(gate); };

void GatedLinear_updateOutput(const Tensor& input, Tensor& output, int dimension) {
  const auto [value, gate] = halves(input, dimension);
  backward(kCostly, gate, value, output, false, kGated);
}
LT_THNN(GatedLinear_updateOutput);

void GatedLinear_updateGradInput(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                                 int dimension) {
  const auto [value, gate] = halves(input, dimension);
  require_paired(value, "output", grad_output, "gradOutput");
  shape_like(grad_input, input);
  auto grads = halves(grad_input, dimension);
  backward(kCostly, gate, grad_output, grads.first, false, kGated);
  backward(kCostly, gate, grads.first, grads.second, false,
           [](auto g, auto x) { return kGated(g, -x); });
  backward(kCheap, value, grads.second, grads.second, false, std::multiplies<>());
}
LT_THNN(GatedLinear_updateGradInput);

}  // namespace
}  // namespace lt::nn
