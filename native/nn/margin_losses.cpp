// Hinge losses that compare the scores of the right classes with those of all the others. The input
// is [class] or [batch][class].
#include "core/kernel.h"
#include "nn/arguments.h"

namespace lt::nn {
namespace {

struct Scores {
  explicit Scores(const Tensor& input) : values(input.contiguous()) {
    require(input.dim() == 1 || input.dim() == 2, "vector or matrix expected, got ", input);
    samples = input.dim() == 1 ? 1 : input.size[0];
    classes = input.size[input.dim() - 1];
  }

  // Calls `loss(sample, scores, gradient, share)` for each sample; `gradient` is null unless
  // `is_gradient`, and is then added to. The result is the total loss, or its gradient.
  template <class Loss>
  void evaluate(Tensor& result, bool is_gradient, bool average, Loss loss) const {
    with_float(values.type, [&](auto zero) {
      using T = decltype(zero);
      const double share = 1.0 / double(classes * (average ? samples : 1));
      Tensor gradient(values.type);
      if (is_gradient) {
        gradient.resize_as(values);
        fill(gradient, 0);
      }
      T *x = values.data<T>(), *dx = gradient.data<T>();
      double total = 0;
      for (int64_t i = 0; i < samples; ++i) {
        total += loss(i, x + i * classes, dx ? dx + i * classes : dx, share);
      }
      if (!is_gradient) return set_scalar(result, values, total * share);
      shape_like(result, values);
      copy(result, gradient);
    });
  }

  Tensor values;
  int64_t samples, classes;
};

template <bool IsGradient>
void multi_margin(const Tensor& input, const Tensor& target, Tensor& result, bool average,
                  int power, const Tensor* class_weights, double margin) {
  require(power == 1 || power == 2, "only p=1 and p=2 supported, got ", power);
  const Scores scores(input);
  const Indices labels(target, scores.classes, 1, "target");
  require(labels.size() == scores.samples, "inconsistent target size: expected ", scores.samples,
          " labels for an input of size ", input, ", got ", target);
  scores.evaluate(result, IsGradient, average, [&](int64_t i, auto* x, auto* dx, double share) {
    using T = std::remove_pointer_t<decltype(x)>;
    const int64_t right = labels[i];
    const T weight = PerChannel<T>(class_weights, scores.classes, "weights").value_or(right, 1);
    double loss = 0;
    for (int64_t c = 0; c < scores.classes; ++c) {
      const T excess = T(margin) - x[right] + x[c];
      if (c == right || !(excess > 0)) continue;
      loss += weight * (power == 1 ? excess : excess * excess);
      if (!dx) continue;
      dx[c] = T(share * weight * (power == 1 ? 1 : 2 * excess));
      dx[right] -= dx[c];
    }
    return loss;
  });
}
LT_KERNEL_NAMED("THNN.MultiMarginCriterion_updateOutput", multi_margin<false>);
LT_KERNEL_NAMED("THNN.MultiMarginCriterion_updateGradInput", multi_margin<true>);

// Each row of `target` lists classes, up to its first 0. `is_target` gets a 1 for each of them.
template <bool IsGradient>
void multi_label_margin(const Tensor& input, const Tensor& target, Tensor& result,
                        Tensor& is_target, bool average) {
  const Scores scores(input);
  require(target.has_shape_of(input), "inconsistent target size: expected ", input, ", got ",
          target);
  const Indices labels(target, scores.classes, 1, "target", 0);
  const Tensor marks(LT_BYTE, input.shape());
  fill(marks, 0);
  scores.evaluate(result, IsGradient, average, [&](int64_t i, auto* x, auto* dx, double share) {
    const int64_t* first = labels.begin() + i * scores.classes;
    const int64_t* last = std::find(first, first + scores.classes, -1);
    uint8_t* listed = marks.data<uint8_t>() + i * scores.classes;
    std::for_each(first, last, [&](int64_t right) { listed[right] = 1; });
    double loss = 0;
    std::for_each(first, last, [&](int64_t right) {
      for (int64_t c = 0; c < scores.classes; ++c) {
        const auto excess = 1 - x[right] + x[c];
        if (listed[c] || !(excess > 0)) continue;
        loss += excess;
        if (!dx) continue;
        dx[c] += share;
        dx[right] -= share;
      }
    });
    return loss;
  });
  is_target.resize_as(marks);
  copy(is_target, marks);
}
LT_KERNEL_NAMED("THNN.MultiLabelMarginCriterion_updateOutput", multi_label_margin<false>);
LT_KERNEL_NAMED("THNN.MultiLabelMarginCriterion_updateGradInput", multi_label_margin<true>);

}  // namespace
}  // namespace lt::nn
