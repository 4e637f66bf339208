// Pooling with PyTorch's rules, over as many of the last dimensions as the lists have entries.
// Lists go outermost axis first. Indices are LongTensors of places in a plane, from 0.
#include "nn/spatial/pooling.h"

namespace lt::spatial {
namespace {

constexpr Rules kRules = Rules::kPyTorch;

void max_pool_nd(Tensor& output, Tensor& indices, const Tensor& input, const Shape& kernel,
                 const Shape& stride, const Shape& padding, const Shape& dilation, bool ceil_mode) {
  const Sliding window{kernel, stride, padding, dilation, ceil_mode};
  max_pool(output, indices, input, Regions::sliding(input.shape(), window, kRules), kRules);
}
LT_KERNEL(max_pool_nd);

void adaptive_max_pool_nd(Tensor& output, Tensor& indices, const Tensor& input,
                          const Shape& counts) {
  max_pool(output, indices, input, Regions::adaptive(input.shape(), counts), kRules);
}
LT_KERNEL(adaptive_max_pool_nd);

// Of sliding and adaptive max pooling alike.
void max_pool_nd_gradient(Tensor& grad_input, const Shape& input_sizes, const Tensor& grad_output,
                          const Tensor& indices, int rank) {
  scatter_in_planes(grad_input, input_sizes, grad_output, indices, rank, 0, Meeting::kAdd);
}
LT_KERNEL(max_pool_nd_gradient);

// Picks the elements that the indices name, which is also the gradient of max pooling's gradient.
void max_unpool_nd_gradient(Tensor& grad_input, const Tensor& grad_output, const Tensor& indices,
                            int rank) {
  gather_in_planes(grad_input, grad_output, indices, rank, 0);
}
LT_KERNEL(max_unpool_nd_gradient);

Regions undilated(const Shape& input_sizes, const Shape& kernel, const Shape& stride,
                  const Shape& padding, bool ceil_mode) {
  Shape ones;
  for (int d = 0; d < kernel.dim(); ++d) ones.push_back(1);
  return Regions::sliding(input_sizes, {kernel, stride, padding, ones, ceil_mode}, kRules);
}

void average_pool_nd(Tensor& output, const Tensor& input, const Shape& kernel, const Shape& stride,
                     const Shape& padding, bool ceil_mode, bool count_padding) {
  average_pool(output, input, undilated(input.shape(), kernel, stride, padding, ceil_mode),
               count_padding);
}
LT_KERNEL(average_pool_nd);

void average_pool_nd_gradient(Tensor& grad_input, const Shape& input_sizes,
                              const Tensor& grad_output, const Shape& kernel, const Shape& stride,
                              const Shape& padding, bool ceil_mode, bool count_padding) {
  average_pool_gradient(grad_input, grad_output,
                        undilated(input_sizes, kernel, stride, padding, ceil_mode), count_padding);
}
LT_KERNEL(average_pool_nd_gradient);

void adaptive_average_pool_nd(Tensor& output, const Tensor& input, const Shape& counts) {
  average_pool(output, input, Regions::adaptive(input.shape(), counts), false);
}
LT_KERNEL(adaptive_average_pool_nd);

void adaptive_average_pool_nd_gradient(Tensor& grad_input, const Shape& input_sizes,
                                       const Tensor& grad_output, int rank) {
  const Shape counts = last_sizes(grad_output.shape(), rank);
  average_pool_gradient(grad_input, grad_output, Regions::adaptive(input_sizes, counts), false);
}
LT_KERNEL(adaptive_average_pool_nd_gradient);

}  // namespace
}  // namespace lt::spatial
