// Resizing of the last 1, 2 or 3 dimensions, by nearest neighbour or linear interpolation.
#include <cmath>

#include "nn/spatial/resampling.h"

namespace lt::spatial {
namespace {

// PyTorch's `scale_factor`, one per dimension. If it is given, it places the samples, in place of
// the ratio of the sizes.
std::vector<double> factors_of(const Tensor* scales, int rank) {
  if (!scales) return {};
  require_sizes(*scales, {rank}, "scale factors");
  const Tensor dense = scales->to(LT_DOUBLE).contiguous();
  const std::vector<double> factors(dense.data<double>(), dense.data<double>() + rank);
  for (const double factor : factors) {
    require(factor > 0 && std::isfinite(factor), "a scale factor must be positive, got ", factor);
  }
  return factors;
}

Selection nearest(const Shape& input_sizes, const Shape& sizes, const Tensor* scales) {
  const std::vector<double> factors = factors_of(scales, sizes.dim());
  return {input_sizes, sizes, [&](int d, Int i, Int from, Int to) {
            return scales ? static_cast<Int>(std::min(i / factors[d], from - 1.0)) : i * from / to;
          }};
}

Interpolation linear(const Shape& input_sizes, const Shape& sizes, const Tensor* scales,
                     bool align_corners) {
  const std::vector<double> factors = factors_of(scales, sizes.dim());
  return {input_sizes, sizes, [&](int d, Int i, Int from, Int to) {
            if (align_corners) return Blend::at(i ? i * (from - 1.0) / (to - 1) : 0, from);
            const double factor = scales ? factors[d] : static_cast<double>(to) / from;
            return Blend::at((i + 0.5) / factor - 0.5, from);
          }};
}

// `sizes` are the output's last sizes. `scales` may be null.
void upsample_nearest_nd(Tensor& output, const Tensor& input, const Shape& sizes,
                         const Tensor* scales) {
  nearest(input.shape(), sizes, scales).apply(output, input);
}
LT_KERNEL(upsample_nearest_nd);

void upsample_nearest_nd_gradient(Tensor& grad_input, const Shape& input_sizes,
                                  const Tensor& grad_output, const Shape& sizes,
                                  const Tensor* scales) {
  nearest(input_sizes, sizes, scales).gradient(grad_input, grad_output);
}
LT_KERNEL(upsample_nearest_nd_gradient);

void upsample_linear_nd(Tensor& output, const Tensor& input, const Shape& sizes,
                        const Tensor* scales, bool align_corners) {
  linear(input.shape(), sizes, scales, align_corners).apply(output, input);
}
LT_KERNEL(upsample_linear_nd);

void upsample_linear_nd_gradient(Tensor& grad_input, const Shape& input_sizes,
                                 const Tensor& grad_output, const Shape& sizes,
                                 const Tensor* scales, bool align_corners) {
  linear(input_sizes, sizes, scales, align_corners).gradient(grad_input, grad_output);
}
LT_KERNEL(upsample_linear_nd_gradient);

template <int kRank>
struct Nearest {
  static Selection select(const Tensor& input, Int scale) {
    require_steps({scale}, 1, 1, "scale factor");
    Shape sizes = last_sizes(sample_or_batch(input, kRank), kRank);
    for (int d = 0; d < kRank; ++d) sizes[d] = checked_product(sizes[d], scale);
    return nearest(input.shape(), sizes, nullptr);
  }
  static void forward(const Tensor& input, Tensor& output, Int scale) {
    select(input, scale).apply(output, input);
  }
  static void backward(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                       Int scale) {
    select(input, scale).gradient(grad_input, grad_output);
  }
};
LT_THNN_LAYER(SpatialUpSamplingNearest, Nearest<2>);
LT_THNN_LAYER(VolumetricUpSamplingNearest, Nearest<3>);

// `Size` is one Int per axis, outermost first.
template <class... Size>
struct Linear {
  // Torch7 aligns the corners, and finds positions in single precision whatever the tensor's type.
  static Blend blend(int, Int i, Int from, Int to) {
    return Blend::at(i ? static_cast<float>(from - 1) / (to - 1) * i : 0, from);
  }
  static void forward(const Tensor& input, Tensor& output, Size... sizes) {
    Interpolation(sample_or_batch(input, sizeof...(Size)), {sizes...}, blend).apply(output, input);
  }
  static void backward(const Tensor& grad_output, Tensor& grad_input, Int batch, Int features,
                       Size... input_sizes, Size... sizes) {
    Shape all = {batch, features, input_sizes...};
    if (batch == 1 && grad_output.dim() < all.dim()) all.erase(0);
    Interpolation(all, {sizes...}, blend).gradient(grad_input, grad_output);
  }
};
LT_THNN_LAYER(SpatialUpSamplingBilinear, Linear<Int, Int>);
LT_THNN_LAYER(VolumetricUpSamplingTrilinear, Linear<Int, Int, Int>);

}  // namespace
}  // namespace lt::spatial
