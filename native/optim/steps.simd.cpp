// One step of each common optimiser, in one pass over memory. Each rounds as the same step composed
// from tensor ops does. The caller keeps the step count, and folds it into the numbers it passes.
//
// Every kernel starts with the parameters, their gradient, the weight decay to add to that
// gradient, and whether the adjusted gradient is written back: Torch7 does, and PyTorch does not.
#include <array>
#include <optional>

#include "core/simd.h"

namespace lt::optim {
namespace {

// One vector's worth of each operand. A state that was not given must not be touched.
template <class T, size_t N, bool Whole>
struct Lanes {
  using V = simd::Vec<T>;
  using Real = T;

  bool has(int operand) const { return data[operand] != nullptr; }
  LT_INLINE V get(int operand) const {
    if constexpr (Whole) return simd::load(data[operand] + at);
    return simd::load_part(data[operand] + at, count);
  }
  LT_INLINE V set(int operand, V value) const {
    if constexpr (Whole) simd::store(data[operand] + at, value);
    if constexpr (!Whole) simd::store_part(data[operand] + at, value, count);
    return value;
  }

  std::array<T*, N> data;
  int64_t at, count;
};

// The operands that every step has. Its states follow them.
enum { kParameters, kGradient, kFirstState };

template <class T, size_t N, class Step>
void run_step(const std::array<T*, N>& data, int64_t count, const Step& step) {
  constexpr int64_t lanes = simd::kLanes<T>;
  parallel_for(count, kGrain / 2, [&](int64_t at, int64_t end) {
    const Step local = step;  // so that stores cannot alias what it captured
    Lanes<T, N, true> whole{data, at, lanes};
    for (; whole.at + lanes <= end; whole.at += lanes) local(whole);
    if (whole.at < end) local(Lanes<T, N, false>{data, whole.at, end - whole.at});
  });
}

// Calls `step(lanes)` all along the operands. A strided one is copied out and, unless it is a
// gradient that is only read, back.
template <size_t N, class Step>
void update(const Tensor* const (&operands)[N], bool write_gradient, const Step& step) {
  const Tensor& x = *operands[kParameters];
  with_float(x.type, [&](auto zero) {
    using T = decltype(zero);
    std::array<std::optional<Tensor>, N> dense;
    std::array<T*, N> data{};
    for (size_t i = 0; i < N; ++i) {
      if (!operands[i]) continue;
      require_same_count(x, *operands[i]);
      if (!operands[i]->is_contiguous()) dense[i].emplace(operands[i]->contiguous());
      data[i] = (dense[i] ? *dense[i] : *operands[i]).template data<T>();
    }
    run_step(data, x.numel(), step);
    for (size_t i = 0; i < N; ++i) {
      if (dense[i] && (i != kGradient || write_gradient)) copy(*operands[i], *dense[i]);
    }
  });
}

template <class L>
LT_INLINE auto decayed_gradient(const L& lanes, double decay, bool write_gradient) {
  auto gradient = lanes.get(kGradient);
  if (decay == 0) return gradient;
  gradient += typename L::Real(decay) * lanes.get(kParameters);
  return write_gradient ? lanes.set(kGradient, gradient) : gradient;
}

// state = keep * state + (1 - keep) * a * b
template <class L, class V, class B>
LT_INLINE V average(const L& lanes, int state, double keep, V a, B b) {
  using T = typename L::Real;
  return lanes.set(state, lanes.get(state) * T(keep) + T(1 - keep) * a * b);
}

// `velocity` is null without momentum. On the `first` step it is set to the gradient.
void optim_sgd(Tensor& x, Tensor& gradient, double decay, bool write_gradient, Tensor* velocity,
               double rate, double momentum, double dampening, bool nesterov, bool first) {
  enum { kVelocity = kFirstState };
  update({&x, &gradient, velocity}, write_gradient, [=](const auto& lanes) {
    using T = simd::Element<decltype(lanes.get(0))>;
    auto direction = decayed_gradient(lanes, decay, write_gradient);
    if (lanes.has(kVelocity)) {
      const auto v = lanes.set(
          kVelocity,
          first ? direction : lanes.get(kVelocity) * T(momentum) + T(1 - dampening) * direction);
      direction = nesterov ? direction + T(momentum) * v : v;
      if (nesterov && write_gradient) lanes.set(kGradient, direction);
    }
    lanes.set(kParameters, lanes.get(kParameters) + T(-rate) * direction);
  });
}
LT_KERNEL(optim_sgd);

// x = shrink * x - rate * mean / (root_scale * sqrt(square) + epsilon)
//
// Torch7 folds both bias corrections into `rate`, and passes a `root_scale` of 1. PyTorch corrects
// the root before it adds epsilon, through `root_scale`. `shrink` is AdamW's decay, or 1.
// `denominator` receives the divisor, and `largest` is AMSGrad's running maximum; both may be null.
void optim_adam(Tensor& x, Tensor& gradient, double decay, bool write_gradient, Tensor& mean,
                Tensor& square, Tensor* denominator, Tensor* largest, double rate, double beta1,
                double beta2, double epsilon, double root_scale, double shrink) {
  enum { kMean = kFirstState, kSquare, kDenominator, kLargest };
  const auto step = [=](const auto& lanes) {
    using T = simd::Element<decltype(lanes.get(0))>;
    const auto g = decayed_gradient(lanes, decay, write_gradient);
    const auto m = average(lanes, kMean, beta1, g, T(1));
    auto v = average(lanes, kSquare, beta2, g, g);
    if (lanes.has(kLargest)) v = lanes.set(kLargest, simd::max(lanes.get(kLargest), v));
    const auto divisor = simd::sqrt(v) * T(root_scale) + T(epsilon);
    if (lanes.has(kDenominator)) lanes.set(kDenominator, divisor);
    lanes.set(kParameters, lanes.get(kParameters) * T(shrink) + T(-rate) * m / divisor);
  };
  update({&x, &gradient, &mean, &square, denominator, largest}, write_gradient, step);
}
LT_KERNEL(optim_adam);

// x -= rate * gradient / (sqrt(square) + epsilon)
//
// `denominator` receives the divisor. PyTorch's centred form keeps a `mean`, and its momentum a
// `velocity`. All three may be null.
void optim_rmsprop(Tensor& x, Tensor& gradient, double decay, bool write_gradient, Tensor& square,
                   Tensor* denominator, Tensor* mean, Tensor* velocity, double rate, double alpha,
                   double epsilon, double momentum) {
  enum { kSquare = kFirstState, kDenominator, kMean, kVelocity };
  const auto step = [=](const auto& lanes) {
    using T = simd::Element<decltype(lanes.get(0))>;
    const auto g = decayed_gradient(lanes, decay, write_gradient);
    auto variance = average(lanes, kSquare, alpha, g, g);
    if (lanes.has(kMean)) {
      const auto m = average(lanes, kMean, alpha, g, T(1));
      variance -= m * m;
    }
    const auto divisor = simd::sqrt(variance) + T(epsilon);
    if (lanes.has(kDenominator)) lanes.set(kDenominator, divisor);
    const auto change =
        lanes.has(kVelocity)
            ? T(-rate) * lanes.set(kVelocity, lanes.get(kVelocity) * T(momentum) + g / divisor)
            : T(-rate) * g / divisor;
    lanes.set(kParameters, lanes.get(kParameters) + change);
  };
  update({&x, &gradient, &square, denominator, mean, velocity}, write_gradient, step);
}
LT_KERNEL(optim_rmsprop);

// x -= rate * gradient / (sqrt(sum) + epsilon), where `sum` adds up the squared gradients.
void optim_adagrad(Tensor& x, Tensor& gradient, double decay, bool write_gradient, Tensor& sum,
                   Tensor* denominator, double rate, double epsilon) {
  enum { kSum = kFirstState, kDenominator };
  update({&x, &gradient, &sum, denominator}, write_gradient, [=](const auto& lanes) {
    using T = simd::Element<decltype(lanes.get(0))>;
    const auto g = decayed_gradient(lanes, decay, write_gradient);
    const auto divisor = simd::sqrt(lanes.set(kSum, lanes.get(kSum) + g * g)) + T(epsilon);
    if (lanes.has(kDenominator)) lanes.set(kDenominator, divisor);
    lanes.set(kParameters, lanes.get(kParameters) + T(-rate) * g / divisor);
  });
}
LT_KERNEL(optim_adagrad);

}  // namespace
}  // namespace lt::optim
