// Adapts a layer's tensors to the convolution engine: an optional batch dimension, sequences of
// frames, Torch7's weight layouts, and transposed ("full") convolution.
#pragma once

#include "nn/convolution/convolution.h"
#include "nn/spatial/planes.h"

namespace lt::spatial {

struct ConvolutionLayer {
  // How a weight's elements are ordered, whatever its sizes.
  enum class Filters {
    kPlain,      // [outputs][inputs / groups][kernel...]; if transposed, inputs come first
    kFrames,     // [outputs][kernel][inputs]
    kRows,       // [features][kernel]: each feature has its own filter
    kDepthwise,  // [outputs per input][inputs][kernel...], and likewise the bias
  };

  void forward(Tensor& output, const Tensor& input, const Tensor& weight, const Tensor* bias) const;
  void backward(Tensor& grad_input, const Tensor& input, const Tensor& grad_output,
                const Tensor& weight) const;
  void accumulate(const Tensor& grad_weight, const Tensor* grad_bias, const Tensor& input,
                  const Tensor& grad_output, double scale) const;

  Shape kernel;  // if empty, the weight's last sizes
  Window window;
  Shape extra = {};  // if not empty, the convolution is transposed, and its output this much larger
  Filters filters = Filters::kPlain;
  bool features_last = false;
};

}  // namespace lt::spatial
