// One bias per feature of a batch, [batch][features][spatial...], for the convolutions whose bias
// the engine does not deal with.
#pragma once

#include "core/tensor.h"

namespace lt::spatial {

void add_bias(const Tensor& output, const Tensor& bias);
void add_bias_gradient(const Tensor& grad_bias, const Tensor& grad_output, double scale);

}  // namespace lt::spatial
