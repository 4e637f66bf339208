// Losses that add up one term for each element of the input and its target. A loss is a struct
// with that term's `value` and `slope`, on vectors.
#include "nn/arguments.h"
#include "nn/logistic.h"
#include "nn/strips.h"

namespace lt::nn {
namespace {

using simd::broadcast;
using simd::Element;

template <class V>
LT_INLINE V constant(double value) {
  return broadcast(static_cast<Element<V>>(value));
}

// Declares `struct Name`; the expressions see an input `x`, a target `t` and the loss's `margin`.
#define LT_LOSS(Name, value_expression, slope_expression)       \
  struct Name {                                                 \
    double margin = 0;                                          \
    template <class V>                                          \
    V value(V x, [[maybe_unused]] V t) const {                  \
      return value_expression;                                  \
    }                                                           \
    template <class V>                                          \
    V slope([[maybe_unused]] V x, [[maybe_unused]] V t) const { \
      return slope_expression;                                  \
    }                                                           \
  }

template <class V>
LT_INLINE V huber(V distance) {
  return distance < 1 ? constant<V>(0.5) * distance * distance : distance - constant<V>(0.5);
}

// Torch7 keeps probabilities this far from 0.
template <class V>
LT_INLINE V nudged(V probability) {
  return probability + constant<V>(1e-12);
}

LT_LOSS(Squared, (x - t) * (x - t), (x - t) + (x - t));
LT_LOSS(Absolute, simd::abs(x - t), x - t >= 0 ? constant<V>(1) : constant<V>(-1));
LT_LOSS(Magnitude, simd::abs(x), x > 0 ? constant<V>(1) : x < 0 ? constant<V>(-1) : V{});
LT_LOSS(SmoothAbsolute, huber(simd::abs(x - t)),
        simd::min(constant<V>(1), simd::max(constant<V>(-1), x - t)));
LT_LOSS(Divergence, t > 0 ? t * (simd::log(t) - x) : V{}, t > 0 ? -t : V{});
LT_LOSS(Hinge, simd::max(constant<V>(margin) - x * t, V{}), x* t < constant<V>(margin) ? -t : V{});
LT_LOSS(Logistic, simd::softplus(x * -t), simd::sigmoid(x * -t) * -t);
LT_LOSS(CrossEntropy, (t - 1) * simd::log(nudged(1 - x)) - t * simd::log(nudged(x)),
        (x - t) / (nudged(1 - x) * nudged(x)));
LT_LOSS(CrossEntropyOfScores, t* simd::softplus(-x) + (1 - t) * simd::softplus(x),
        simd::sigmoid(x) - t);

double share_of(const Tensor& input, bool average) {
  return average ? 1.0 / double(input.numel()) : 1;
}

// `weights` is one tensor or none.
template <class Loss, class... Weights>
void total_loss(Loss loss, const Tensor& input, const Tensor& target, Tensor& output, bool average,
                const Weights&... weights) {
  require_paired(input, "input", target, "target");
  (require_paired(input, "input", weights, "weights"), ...);
  const double total = with_float(input.type, [&](auto zero) {
    using T = decltype(zero);
    const auto run = [loss](int64_t count, const T* x, const T* t, const auto*... w) {
      return simd::Strip<T>::row(0, count).template sums<1>([=](auto at) {
        return std::array{(loss.value(at.load(x), at.load(t)) * ... * at.load(w))};
      })[0][0];
    };
    return sum_runs<double, T, T, std::conditional_t<true, T, Weights>...>(run, input, target,
                                                                           weights...);
  });
  set_scalar(output, input, average ? total / double(input.numel()) : total);
}

template <class Loss, class... Weights>
void loss_gradient(Loss loss, const Tensor& input, const Tensor& target, Tensor& grad_input,
                   bool average, const Weights&... weights) {
  require_paired(input, "input", target, "target");
  (require_paired(input, "input", weights, "weights"), ...);
  with_float(input.type, [&](auto zero) {
    using T = decltype(zero);
    shape_like(grad_input, input);
    const auto f = [loss, share = T(share_of(input, average))](auto x, auto t, auto... w) {
      return ((loss.slope(x, t) * share) * ... * w);
    };
    simd::map<T>(kGrain, f, grad_input, input, target, weights...);
  });
}

template <class Loss>
void update_output(const Tensor& input, const Tensor& target, Tensor& output, bool average) {
  total_loss(Loss{}, input, target, output, average);
}

template <class Loss>
void update_grad_input(const Tensor& input, const Tensor& target, Tensor& grad_input,
                       bool average) {
  loss_gradient(Loss{}, input, target, grad_input, average);
}

#define LT_CRITERION(name, Loss)                                       \
  LT_KERNEL_NAMED("THNN." #name "_updateOutput", update_output<Loss>); \
  LT_KERNEL_NAMED("THNN." #name "_updateGradInput", update_grad_input<Loss>)

LT_CRITERION(MSECriterion, Squared);
LT_CRITERION(AbsCriterion, Absolute);
LT_CRITERION(SmoothL1Criterion, SmoothAbsolute);
LT_CRITERION(DistKLDivCriterion, Divergence);
LT_CRITERION(SoftMarginCriterion, Logistic);

void MarginCriterion_updateOutput(const Tensor& input, const Tensor& target, Tensor& output,
                                  bool average, double margin) {
  total_loss(Hinge{margin}, input, target, output, average);
}
LT_THNN(MarginCriterion_updateOutput);

void MarginCriterion_updateGradInput(const Tensor& input, const Tensor& target, Tensor& grad_input,
                                     bool average, double margin) {
  loss_gradient(Hinge{margin}, input, target, grad_input, average);
}
LT_THNN(MarginCriterion_updateGradInput);

void L1Cost_updateOutput(const Tensor& input, Tensor& output) {
  total_loss(Magnitude{}, input, input, output, false);
}
LT_THNN(L1Cost_updateOutput);

void L1Cost_updateGradInput(const Tensor& input, const Tensor* /*unused*/, Tensor& grad_input) {
  loss_gradient(Magnitude{}, input, input, grad_input, false);
}
LT_THNN(L1Cost_updateGradInput);

void require_probabilities(const Tensor& input) {
  with_float(input.type, [&](auto zero) {
    using T = decltype(zero);
    const auto check = [](int64_t count, const T* x) {
      const auto outside = [](T value) { return !((value >= 0) & (value <= 1)); };
      if (std::count_if(x, x + count, outside) == 0) return;
      fail("input value should be between 0~1, but got ", *std::find_if(x, x + count, outside));
    };
    read_range<T>(0, input.numel(), check, input);
  });
}

template <class Loss>
void weighted_output(const Tensor& input, const Tensor& target, Tensor& output, bool average,
                     const Tensor* weights) {
  if constexpr (std::is_same_v<Loss, CrossEntropy>) require_probabilities(input);
  weights ? total_loss(Loss{}, input, target, output, average, *weights)
          : total_loss(Loss{}, input, target, output, average);
}

template <class Loss>
void weighted_grad_input(const Tensor& input, const Tensor& target, Tensor& grad_input,
                         bool average, const Tensor* weights) {
  weights ? loss_gradient(Loss{}, input, target, grad_input, average, *weights)
          : loss_gradient(Loss{}, input, target, grad_input, average);
}

#define LT_WEIGHTED_CRITERION(name, Loss)                                \
  LT_KERNEL_NAMED("THNN." #name "_updateOutput", weighted_output<Loss>); \
  LT_KERNEL_NAMED("THNN." #name "_updateGradInput", weighted_grad_input<Loss>)

LT_WEIGHTED_CRITERION(BCECriterion, CrossEntropy);
LT_WEIGHTED_CRITERION(MultiLabelSoftMarginCriterion, CrossEntropyOfScores);

}  // namespace
}  // namespace lt::nn
