// nn.IndexLinear: a linear map of samples that are lists of keys and values. Row k of the weight
// serves key k. In a normalising layer, four more columns come first.
#include <cmath>

#include "core/kernel.h"
#include "nn/arguments.h"

namespace lt::nn {
namespace {

// A key's largest magnitude so far, the inverse of that, a factor on its decay, and its own bias.
enum Column { kLargest, kInverse, kDecayFactor, kShift, kExtraColumns };

struct Layout {
  Layout(const Tensor& weight, const Tensor& bias) : outputs(bias.numel()) {
    require(weight.dim() == 2 && weight.is_contiguous(), "the weight must be a contiguous matrix");
    width = weight.size[1];
    extra = width - outputs;
    require(extra == 0 || extra == kExtraColumns, "a weight of size ", weight,
            " does not fit a bias of size ", bias);
  }

  // A normalising layer's sparse gradient holds gradOutput too, for the keys' own biases.
  int64_t gradient_width() const { return extra ? 2 * outputs : outputs; }

  int64_t outputs, width, extra;
};

// The number of entries in each sample, which must add up to those of `values`.
Indices sample_sizes(const Tensor& sizes, const Tensor& keys, const Tensor& values) {
  require(keys.numel() == values.numel(), "there are ", keys.numel(), " keys but ", values.numel(),
          " values");
  Indices counts(sizes, values.numel() + 1, 0, "sample size");
  int64_t total = 0;
  for (int64_t count : counts) total += count;
  require(total == values.numel(), "the sizes add up to ", total, ", but there are ",
          values.numel(), " values");
  return counts;
}

template <class T>
T normalized(T value, T* row, bool train) {
  const T magnitude = std::abs(value);
  if (train && magnitude > row[kLargest]) {
    row[kLargest] = magnitude;
    row[kInverse] = 1 / magnitude;
  }
  if (train) row[kDecayFactor] = 1;
  return (magnitude > row[kLargest] ? std::copysign(T(1), value) : value * row[kInverse]) +
         row[kShift];
}

// A key plus `offset` is a row, counted from 0.
void IndexLinear_updateOutput(const Tensor& keys, int64_t offset, const Tensor& values,
                              const Tensor& sizes, const Tensor* /*starts*/, Tensor& output,
                              Tensor& weight, const Tensor& bias, Tensor& normalized_values,
                              bool train) {
  require_separate(output, &weight, "the weight");
  const Layout layout(weight, bias);
  const Indices rows(keys, weight.size[0], -offset, "key");
  const Indices counts = sample_sizes(sizes, keys, values);
  with_float(weight.type, [&](auto zero) {
    using T = decltype(zero);
    const Tensor used = values.clone();
    output.resize({counts.size(), layout.outputs});
    const DenseResult result(output, {&weight});
    const PerChannel<T> biases(&bias, layout.outputs, "bias");
    T *x = used.data<T>(), *y = result.data<T>(), *table = weight.data<T>();
    for (int64_t sample = 0, i = 0; sample < counts.size(); ++sample, y += layout.outputs) {
      for (int64_t k = 0; k < layout.outputs; ++k) y[k] = biases[k];
      for (const int64_t end = i + counts[sample]; i < end; ++i) {
        T* row = table + rows[i] * layout.width;
        const T value = x[i] = layout.extra ? normalized(x[i], row, train) : x[i];
        for (int64_t k = 0; k < layout.outputs; ++k) y[k] += value * row[layout.extra + k];
      }
    }
    result.finish();
    if (layout.extra) normalized_values.set(used);
  });
}
LT_THNN(IndexLinear_updateOutput);

// Sets `grad_weight` to a row for each key, and adds to `grad_bias`.
void IndexLinear_accGradParameters(const Tensor& keys, int64_t /*offset*/, const Tensor& values,
                                   const Tensor& sizes, const Tensor* /*starts*/,
                                   const Tensor& grad_output, Tensor& grad_weight,
                                   Tensor& grad_bias, const Tensor& weight, const Tensor& bias,
                                   const Tensor* /*buffer*/, double /*decay*/, double scale) {
  const Layout layout(weight, bias);
  const Indices counts = sample_sizes(sizes, keys, values);
  require(grad_output.numel() == counts.size() * layout.outputs, "gradOutput should be ",
          Shape{counts.size(), layout.outputs}, ", but is ", grad_output);
  with_float(weight.type, [&](auto zero) {
    using T = decltype(zero);
    const Tensor in = values.contiguous(), grads = grad_output.contiguous();
    grad_weight.resize({in.numel(), layout.gradient_width()});
    const DenseResult result(grad_weight, {&in, &grads});
    const PerChannel<T> grad_biases(&grad_bias, layout.outputs, "gradBias");
    T *x = in.data<T>(), *dy = grads.data<T>(), *to = result.data<T>();
    for (int64_t sample = 0; sample < counts.size(); ++sample, dy += layout.outputs) {
      for (int64_t k = 0; k < layout.outputs; ++k) grad_biases[k] += T(scale) * dy[k];
      for (const T* end = x + counts[sample]; x < end; ++x) {
        for (int64_t k = 0; layout.extra && k < layout.outputs; ++k) *to++ = T(scale) * dy[k];
        for (int64_t k = 0; k < layout.outputs; ++k) *to++ = T(scale) * *x * dy[k];
      }
    }
    result.finish();
  });
}
LT_THNN(IndexLinear_accGradParameters);

// Applies the rows of `grad_weight` in order. Each decays its key's weights, whatever the rate.
void IndexLinear_updateParameters(const Tensor& grad_weight, const Tensor& grad_bias,
                                  Tensor& weight, Tensor& bias, const Tensor& keys,
                                  const Tensor* /*starts*/, int64_t offset, double decay,
                                  double rate) {
  const Layout layout(weight, bias);
  const Indices rows(keys, weight.size[0], -offset, "key");
  require(grad_weight.numel() == rows.size() * layout.gradient_width(), "gradWeight should be ",
          Shape{rows.size(), layout.gradient_width()}, ", but is ", grad_weight);
  with_float(weight.type, [&](auto zero) {
    using T = decltype(zero);
    const Tensor grads = grad_weight.contiguous();
    const PerChannel<T> biases(&bias, layout.outputs, "bias"),
        grad_biases(&grad_bias, layout.outputs, "gradBias");
    T *g = grads.data<T>(), *table = weight.data<T>();
    for (int64_t k = 0; k < layout.outputs; ++k) biases[k] -= T(rate) * grad_biases[k];
    for (int64_t key : rows) {
      T *row = table + key * layout.width, *w = row + layout.extra;
      for (int64_t k = 0; layout.extra && k < layout.outputs; ++k) {
        row[kShift] -= T(rate) * *g++ * w[k];
      }
      const T shrink = T(decay) * (layout.extra ? row[kDecayFactor] : 1);
      for (int64_t k = 0; k < layout.outputs; ++k) w[k] -= T(rate) * *g++ + shrink * w[k];
    }
  });
}
LT_THNN(IndexLinear_updateParameters);

}  // namespace
}  // namespace lt::nn
