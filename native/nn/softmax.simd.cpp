// Softmax and its logarithm, along any dimension.
#include "core/simd_math.h"
#include "nn/arguments.h"
#include "nn/strips.h"

namespace lt::nn {
namespace {

using simd::Strip;

constexpr int64_t kCost = 6;

template <bool Log, class T>
void normalize(const Strip<T>& line, T* y, const T* x) {
  const auto top = line.maximum(x);
  const auto total = line.sum([=](auto at) {
    const auto power = simd::exp(at.load(x) - top);
    if (!Log) at.store(y, power);
    return power;
  });
  if (Log) {
    line.each([=, shift = simd::log(total)](auto at) { at.store(y, (at.load(x) - top) - shift); });
  } else {
    line.each([=, scale = T(1) / total](auto at) { at.store(y, at.load(y) * scale); });
  }
}

template <bool Log, class T>
void differentiate(const Strip<T>& line, T* dx, const T* dy, const T* y) {
  const auto total =
      line.sum([=](auto at) { return Log ? at.load(dy) : at.load(dy) * at.load(y); });
  line.each([=](auto at) {
    const auto g = at.load(dy), value = at.load(y);
    at.store(dx, Log ? g - simd::exp(value) * total : value * (g - total));
  });
}

template <bool Log>
void forward(Tensor& out, const Tensor& x, int64_t dim) {
  with_float(x.type, [&](auto zero) {
    using T = decltype(zero);
    const Around shape(x, dim);
    const Tensor in = x.contiguous();
    shape_like(out, in);
    if (in.numel() == 0) return;
    const DenseResult result(out, {&in});
    simd::for_each_line(shape, kCost, normalize<Log, T>, result.data<T>(), in.data<T>());
    result.finish();
  });
}
LT_KERNEL_NAMED("softmax", forward<false>);
LT_KERNEL_NAMED("log_softmax", forward<true>);

template <bool Log>
void backward(Tensor& grad_x, const Tensor& grad_out, const Tensor& out, int64_t dim) {
  with_float(out.type, [&](auto zero) {
    using T = decltype(zero);
    require_paired(out, "output", grad_out, "gradOutput");
    const Around shape(out, dim);
    const Tensor values = out.contiguous(), grads = grad_out.contiguous();
    shape_like(grad_x, values);
    if (values.numel() == 0) return;
    const DenseResult result(grad_x, {&values, &grads});
    simd::for_each_line(shape, Log ? kCost : 2, differentiate<Log, T>, result.data<T>(),
                        grads.data<T>(), values.data<T>());
    result.finish();
  });
}
LT_KERNEL_NAMED("softmax_backward", backward<false>);
LT_KERNEL_NAMED("log_softmax_backward", backward<true>);

// Vectors and images have their classes first; batches of them, second.
int64_t class_dimension(const Tensor& input) {
  require(input.dim() >= 1 && input.dim() <= 4, "1D, 2D, 3D or 4D tensor expected, got ", input);
  return 1 - input.dim() % 2;
}

template <bool Log>
void update_output(const Tensor& input, Tensor& output) {
  forward<Log>(output, input, class_dimension(input));
}
LT_KERNEL_NAMED("THNN.SoftMax_updateOutput", update_output<false>);
LT_KERNEL_NAMED("THNN.LogSoftMax_updateOutput", update_output<true>);

template <bool Log>
void update_grad_input(const Tensor* /*input*/, const Tensor& grad_output, Tensor& grad_input,
                       const Tensor& output) {
  require_paired(output, "output", grad_output, "gradOutput");
  backward<Log>(grad_input, grad_output, output, class_dimension(output));
}
LT_KERNEL_NAMED("THNN.SoftMax_updateGradInput", update_grad_input<false>);
LT_KERNEL_NAMED("THNN.LogSoftMax_updateGradInput", update_grad_input<true>);

}  // namespace
}  // namespace lt::nn
