// Convolution (cross-correlation) in 1, 2 or 3 dimensions: the engine behind every such layer.
//
// The input is [batch][channels][spatial...], and the weight [filters][channels /
// groups][kernel...]. A transposed convolution is the same three functions with the roles of the
// first two swapped. Tensors may be strided. Each function checks every shape.
#pragma once

#include "core/tensor.h"

namespace lt {

// One entry per spatial dimension, outermost first.
struct Window {
  Shape stride, padding, dilation;
  int64_t groups = 1;
};

// Resizes `output`. `bias` may be null.
void convolve(Tensor& output, const Tensor& input, const Tensor& weight, const Tensor* bias,
              const Window& window);

// Resizes `grad_input` to `input_sizes`, and overwrites it.
void convolve_input_gradient(Tensor& grad_input, const Shape& input_sizes,
                             const Tensor& grad_output, const Tensor& weight, const Window& window);

// Adds `scale` times the gradients. `grad_bias` may be null.
void convolve_weight_gradient(const Tensor& grad_weight, const Tensor* grad_bias,
                              const Tensor& input, const Tensor& grad_output, double scale,
                              const Window& window);

}  // namespace lt
