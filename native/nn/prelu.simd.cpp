// The rectifier whose slope below zero is learnt: one slope, or one for each plane.
#include "nn/arguments.h"
#include "nn/strips.h"

namespace lt::nn {
namespace {

using simd::Strip;

// Planes are in dimension 2, or 1 of a vector. With `planes` 0, the whole input is one.
Around planes_of(const Tensor& input, int64_t planes) {
  if (planes == 0) return Around(input.view({1, input.numel()}), 0);
  const Around shape(input, input.dim() > 1);
  require(shape.length == planes, "Wrong number of input planes. Expected ", planes, " but got ",
          shape.length, ", in an input of size ", input);
  return shape;
}

// result = input > 0 ? source : slope * source
void rectify(const Tensor& input, const Tensor& source, Tensor& result, const Tensor& weight,
             int64_t planes) {
  with_float(input.type, [&](auto zero) {
    using T = decltype(zero);
    require_paired(input, "input", source, "gradOutput");
    const Tensor in = input.contiguous(), from = &source == &input ? in : source.contiguous();
    shape_like(result, in);
    if (in.numel() == 0) return;
    const Around shape = planes_of(in, planes);
    const DenseResult dense(result, {&in, &from});
    const PerChannel<T> slopes(&weight, shape.length, "weight");
    T *x = in.data<T>(), *values = from.data<T>(), *y = dense.data<T>();
    const auto apply = [&](const Strip<T>& strip, int64_t c, T* y, const T* x, const T* values) {
      strip.each([=, slope = strip.per_group([&](int g) { return slopes[c + g]; })](auto at) {
        at.store(y, at.load(x) > 0 ? at.load(values) : at.load(values) * slope);
      });
    };
    if (shape.length > 1) {
      simd::for_each_channel(shape, 1, apply, y, x, values);
    } else {
      parallel_for(in.numel(), kGrain, [&](int64_t begin, int64_t end) {
        apply(Strip<T>::row(begin, end - begin), 0, y, x, values);
      });
    }
    dense.finish();
  });
}

void PReLU_updateOutput(const Tensor& input, Tensor& output, const Tensor& weight, int64_t planes) {
  rectify(input, input, output, weight, planes);
}
LT_THNN(PReLU_updateOutput);
LT_KERNEL_NAMED("THNN.PReLU_updateGradInput", rectify);

void PReLU_accGradParameters(const Tensor& input, const Tensor& grad_output,
                             const Tensor* /*grad_input*/, const Tensor* /*weight*/,
                             Tensor& grad_weight, const Tensor* /*buffer*/,
                             const Tensor* /*second_buffer*/, int64_t planes, double scale) {
  with_float(input.type, [&](auto zero) {
    using T = decltype(zero);
    require_paired(input, "input", grad_output, "gradOutput");
    if (input.numel() == 0) return;
    const Tensor in = input.contiguous(), grads = grad_output.contiguous();
    const Around shape = planes_of(in, planes);
    const PerChannel<T> grad_slopes(&grad_weight, shape.length, "gradWeight");
    const auto add = [&](const Strip<T>& strip, int64_t c, T*, const T* x, const T* dy) {
      const auto total = strip.sum(
          [=](auto at) { return at.load(x) <= 0 ? at.load(x) * at.load(dy) : simd::Vec<T>{}; });
      for (int g = 0; g < strip.group_count(); ++g) grad_slopes[c + g] += T(scale * total[g]);
    };
    const int64_t cost = may_self_overlap(grad_weight) ? simd::kInOrder : 1;
    simd::for_each_channel<T>(shape, cost, add, nullptr, in.data<T>(), grads.data<T>());
  });
}
LT_THNN(PReLU_accGradParameters);

}  // namespace
}  // namespace lt::nn
