// Batch normalisation of [batch][channel][anything]. A channel is read once for its statistics and
// once more, from cache if it fits, for the result.
#include <cmath>

#include "nn/arguments.h"
#include "nn/strips.h"

namespace lt::nn {
namespace {

using simd::Strip;
using simd::Totals;

// Channels go in order if they share an element of a result, as those of an expanded one do.
int64_t cost_of(const Tensor* first, const Tensor* second) {
  const bool shared = (first && may_self_overlap(*first)) ||
                      (second && may_self_overlap(*second)) ||
                      (first && second && may_overlap(*first, *second));
  return shared ? simd::kInOrder : 3;
}

Around channels_of(const Tensor& input) {
  require(input.dim() >= 2, "expected a batch with channels in dimension 2, got ", input);
  return Around(input, 1);
}

double inverse_deviation(double variance, double eps) {
  return variance == 0 && eps == 0 ? 0 : 1 / std::sqrt(variance + eps);
}

template <class T>
struct Moments {
  Totals<T> mean, variance;
};

// One pass sums the distances from a guess at the mean, and their squares. A guess many deviations
// out would cancel digits of the variance; then, rarely, the pass is repeated around the true mean.
template <class T>
Moments<T> moments(const Strip<T>& strip, const T* x, double count) {
  constexpr double kFarthestSquared = 16;
  auto guess = strip.per_group([&](int g) { return x[strip.offset + g]; });
  for (bool last = false;; last = true) {
    const auto sums = strip.template sums<2>([=](auto at) {
      const auto distance = at.load(x) - guess;
      return std::array{distance, distance * distance};
    });
    const Totals<T> miss = sums[0] / count;
    Moments<T> found{__builtin_convertvector(guess, Totals<T>) + miss,
                     sums[1] / count - miss * miss};
    bool accurate = true;
    for (int g = 0; g < strip.group_count(); ++g) {
      accurate &= !(miss[g] * miss[g] > kFarthestSquared * found.variance[g]);
      if (found.variance[g] < 0) found.variance[g] = 0;
    }
    if (accurate || last) return found;
    guess = __builtin_convertvector(found.mean, simd::Vec<T>);
  }
}

// The per-channel tensors that say how to normalise. Training uses the batch's own statistics,
// which forward saves for backward; evaluation uses the running ones.
template <class T>
struct Statistics {
  Statistics(int64_t channels, const Tensor* mean, const Tensor* var, const Tensor* save_mean,
             const Tensor* save_std, bool train, double eps)
      : running_mean(mean, channels, "running_mean"),
        running_var(var, channels, "running_var"),
        saved_mean(train ? save_mean : nullptr, channels, "save_mean"),
        saved_inverse(train ? save_std : nullptr, channels, "save_std"),
        train(train),
        eps(eps) {
    require(train ? saved_mean && saved_inverse : running_mean && running_var,
            train ? "training needs save_mean and save_std"
                  : "evaluation needs running_mean and running_var");
  }

  T mean(int64_t c) const { return train ? saved_mean[c] : running_mean[c]; }
  double inverse(int64_t c) const {
    return train ? saved_inverse[c] : 1 / std::sqrt(running_var[c] + eps);
  }

  void record(int64_t c, double mean, double variance, double count, double momentum) const {
    saved_mean[c] = T(mean);
    saved_inverse[c] = T(inverse_deviation(variance, eps));
    const auto blend = [=](T& running, double now) {
      running = T(momentum * now + (1 - momentum) * running);
    };
    if (running_mean) blend(running_mean[c], mean);
    if (running_var) blend(running_var[c], variance * count / (count - 1));
  }

  PerChannel<T> running_mean, running_var, saved_mean, saved_inverse;
  bool train;
  double eps;
};

void BatchNormalization_updateOutput(const Tensor& input, Tensor& output, const Tensor* weight,
                                     const Tensor* bias, Tensor* running_mean, Tensor* running_var,
                                     Tensor* save_mean, Tensor* save_std, bool train,
                                     double momentum, double eps) {
  with_float(input.type, [&](auto zero) {
    using T = decltype(zero);
    const Around shape = channels_of(input);
    const Tensor in = input.contiguous();
    shape_like(output, in);
    if (in.numel() == 0) return;
    for (Tensor* saved : {save_mean, save_std}) {
      require_separate(output, saved, "the saved statistics");
      if (saved) saved->resize_contiguous({shape.length});
    }
    const DenseResult result(output, {&in});
    const PerChannel<T> gain(weight, shape.length, "weight"), shift(bias, shape.length, "bias");
    const Statistics<T> statistics(shape.length, running_mean, running_var, save_mean, save_std,
                                   train, eps);
    const double count = double(shape.outer * shape.inner);
    const auto normalize = [&](const Strip<T>& strip, int64_t c, T* y, const T* x) {
      if (train) {
        const Moments<T> batch = moments(strip, x, count);
        for (int g = 0; g < strip.group_count(); ++g) {
          statistics.record(c + g, batch.mean[g], batch.variance[g], count, momentum);
        }
      }
      const auto mean = strip.per_group([&](int g) { return statistics.mean(c + g); });
      const auto offset = strip.per_group([&](int g) { return shift.value_or(c + g, 0); });
      const auto scale = strip.per_group(
          [&](int g) { return statistics.inverse(c + g) * gain.value_or(c + g, 1); });
      strip.each([=](auto at) { at.store(y, simd::fma(at.load(x) - mean, scale, offset)); });
    };
    simd::for_each_channel(shape, cost_of(running_mean, running_var), normalize, result.data<T>(),
                           in.data<T>());
    result.finish();
  });
}
LT_THNN(BatchNormalization_updateOutput);

// Any of the three gradients may be null. Those of the parameters are added to, times `scale`.
void BatchNormalization_backward(const Tensor& input, const Tensor& grad_output, Tensor* grad_input,
                                 Tensor* grad_weight, Tensor* grad_bias, const Tensor* weight,
                                 const Tensor* running_mean, const Tensor* running_var,
                                 const Tensor* save_mean, const Tensor* save_std, bool train,
                                 double scale, double eps) {
  with_float(input.type, [&](auto zero) {
    using T = decltype(zero);
    require_paired(input, "input", grad_output, "gradOutput");
    const Around shape = channels_of(input);
    const Tensor in = input.contiguous(), grads = grad_output.contiguous(), unwanted(input.type);
    if (grad_input) shape_like(*grad_input, in);
    if (in.numel() == 0) return;
    const DenseResult result(grad_input ? *grad_input : unwanted, {&in, &grads});
    const PerChannel<T> gain(weight, shape.length, "weight"),
        grad_gain(grad_weight, shape.length, "gradWeight"),
        grad_shift(grad_bias, shape.length, "gradBias");
    const Statistics<T> statistics(shape.length, running_mean, running_var, save_mean, save_std,
                                   train, eps);
    const double count = double(shape.outer * shape.inner);
    const auto differentiate = [&](const Strip<T>& strip, int64_t c, T* dx, const T* x,
                                   const T* dy) {
      const auto mean = strip.per_group([&](int g) { return statistics.mean(c + g); });
      std::array<Totals<T>, 2> sums{};
      if (train || grad_gain || grad_shift) {
        sums = strip.template sums<2>(
            [=](auto at) { return std::array{at.load(dy), at.load(dy) * (at.load(x) - mean)}; });
      }
      for (int g = 0; g < strip.group_count(); ++g) {
        if (grad_shift) grad_shift[c + g] += T(scale * sums[0][g]);
        if (grad_gain) grad_gain[c + g] += T(scale * sums[1][g] * statistics.inverse(c + g));
      }
      if (!dx) return;
      const auto factor = strip.per_group(
          [&](int g) { return statistics.inverse(c + g) * gain.value_or(c + g, 1); });
      if (!train) return strip.each([=](auto at) { at.store(dx, at.load(dy) * factor); });
      // The batch's mean and variance depend on x too, which takes two projections out of dy.
      const auto average = strip.per_group([&](int g) { return sums[0][g] / count; });
      const auto slope = strip.per_group([&](int g) {
        const double inverse = statistics.inverse(c + g);
        return -sums[1][g] / count * inverse * inverse;
      });
      strip.each([=](auto at) {
        at.store(dx, simd::fma(at.load(x) - mean, slope, at.load(dy) - average) * factor);
      });
    };
    simd::for_each_channel(shape, cost_of(grad_weight, grad_bias), differentiate, result.data<T>(),
                           in.data<T>(), grads.data<T>());
    result.finish();
  });
}
LT_THNN(BatchNormalization_backward);

}  // namespace
}  // namespace lt::nn
