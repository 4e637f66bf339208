#include "nn/spatial/bias.h"

#include "core/loop.h"
#include "nn/spatial/planes.h"

namespace lt::spatial {
namespace {

void require_one_per_feature(const Tensor& bias, const Tensor& batch) {
  require_layer_type(bias, batch);
  require(bias.numel() == batch.size[1], "expected a bias for each of ", batch.size[1],
          " output planes, got ", bias);
}

void add_feature_bias(Tensor& output, const Tensor& bias) {
  require_one_per_feature(bias, output);
  const Around layout(output, 1);
  const Tensor values = bias.contiguous();
  const DenseResult dense(output, {&values}, DenseResult::kAccumulate);
  with_float(output.type, [&](auto zero) {
    using T = decltype(zero);
    T *const out = dense.data<T>(), *const biases = values.data<T>();
    parallel_for(layout.outer * layout.length, grain_for(layout.inner), [&](Int begin, Int end) {
      for (int64_t p = begin; p < end; ++p) {
        const T value = biases[p % layout.length];
        for (int64_t i = p * layout.inner; i < (p + 1) * layout.inner; ++i) out[i] += value;
      }
    });
  });
  dense.finish();
}
LT_KERNEL(add_feature_bias);

void add_feature_bias_gradient(Tensor& grad_bias, const Tensor& grad_output, double scale) {
  require_one_per_feature(grad_bias, grad_output);
  const Around layout(grad_output, 1);
  const Tensor given = grad_output.contiguous();
  const DenseResult dense(grad_bias, {&given}, DenseResult::kAccumulate);
  with_float(given.type, [&](auto zero) {
    using T = decltype(zero);
    T *const out = dense.data<T>(), *const in = given.data<T>();
    parallel_for(layout.length, grain_for(layout.outer * layout.inner), [&](Int begin, Int end) {
      for (int64_t feature = begin; feature < end; ++feature) {
        double totals[4] = {};  // four, so that additions overlap
        for (int64_t sample = 0; sample < layout.outer; ++sample) {
          const T* const plane = in + (sample * layout.length + feature) * layout.inner;
          int64_t i = 0;
          for (; i + 4 <= layout.inner; i += 4) {
            for (int k = 0; k < 4; ++k) totals[k] += plane[i + k];
          }
          for (; i < layout.inner; ++i) totals[0] += plane[i];
        }
        out[feature] += scale * ((totals[0] + totals[1]) + (totals[2] + totals[3]));
      }
    });
  });
  dense.finish();
}
LT_KERNEL(add_feature_bias_gradient);

}  // namespace

void add_bias(const Tensor& output, const Tensor& bias) {
  static const tuned<decltype(add_feature_bias)> kernel("add_feature_bias");
  kernel(const_cast<Tensor&>(output), bias);
}

void add_bias_gradient(const Tensor& grad_bias, const Tensor& grad_output, double scale) {
  static const tuned<decltype(add_feature_bias_gradient)> kernel("add_feature_bias_gradient");
  kernel(const_cast<Tensor&>(grad_bias), grad_output, scale);
}

}  // namespace lt::spatial
