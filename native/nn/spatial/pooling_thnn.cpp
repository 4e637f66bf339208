// THNN's pooling entries. THNN lists time, width, height; the kernels take time, height, width.
#include "nn/spatial/stored_indices.h"

namespace lt::spatial {
namespace {

Regions slide(const Tensor& input, const Sliding& window) {
  return Regions::sliding(sample_or_batch(input, window.kernel.dim()), window, Rules::kTorch7);
}

// A sequence is frames by features: a plane whose windows are one feature wide.
Regions temporal(const Tensor& input, Int kW, Int dW) {
  const Sliding window{{kW, 1}, {dW, 1}, {0, 0}, {1, 1}, false};
  return Regions::sliding(sample_or_batch(input, 1), window, Rules::kTorch7);
}

Regions spatial_dilated(const Tensor& input, Int kW, Int kH, Int dW, Int dH, Int padW, Int padH,
                        Int dilationW, Int dilationH, bool ceil_mode) {
  return slide(input, {{kH, kW}, {dH, dW}, {padH, padW}, {dilationH, dilationW}, ceil_mode});
}

Regions spatial(const Tensor& input, Int kW, Int kH, Int dW, Int dH, Int padW, Int padH,
                bool ceil_mode) {
  return spatial_dilated(input, kW, kH, dW, dH, padW, padH, 1, 1, ceil_mode);
}

Regions volumetric_dilated(const Tensor& input, Int kT, Int kW, Int kH, Int dT, Int dW, Int dH,
                           Int padT, Int padW, Int padH, Int dilationT, Int dilationW,
                           Int dilationH, bool ceil_mode) {
  const Shape dilation = {dilationT, dilationH, dilationW};
  return slide(input, {{kT, kH, kW}, {dT, dH, dW}, {padT, padH, padW}, dilation, ceil_mode});
}

Regions volumetric(const Tensor& input, Int kT, Int kW, Int kH, Int dT, Int dW, Int dH, Int padT,
                   Int padW, Int padH, bool ceil_mode) {
  return volumetric_dilated(input, kT, kW, kH, dT, dW, dH, padT, padW, padH, 1, 1, 1, ceil_mode);
}

Regions adaptive(const Tensor& input, Int width, Int height) {
  return Regions::adaptive(sample_or_batch(input, 2), {height, width});
}

Regions adaptive_like(const Tensor& input, const Tensor& grad_output) {
  return Regions::adaptive(sample_or_batch(input, 2), last_sizes(grad_output.shape(), 2));
}

void max_gradient(Tensor& grad_input, const Tensor& grad_output, const Tensor& indices,
                  const Regions& regions, Stored stored) {
  require_sizes(grad_output, regions.output.sizes, "gradOutput");
  scatter_in_planes(grad_input, regions.input.sizes, grad_output,
                    stored_places(indices, regions, stored), regions.input.rank, 1, Meeting::kAdd);
}

// These hold the entries of a layer whose trailing arguments `Locate` turns into Regions.
template <auto Locate, Stored kStored, class = decltype(Locate)>
struct Max;
template <auto Locate, class = decltype(Locate)>
struct Average;
template <auto Locate, Stored kStored, class = decltype(Locate)>
struct Unpooling;

template <auto Locate, Stored kStored, class... Geometry>
struct Max<Locate, kStored, Regions (*)(const Tensor&, Geometry...)> {
  static void forward(const Tensor& input, Tensor& output, Tensor& indices, Geometry... geometry) {
    max_pool_storing(output, indices, input, Locate(input, geometry...), kStored);
  }
  static void backward(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                       const Tensor& indices, Geometry... geometry) {
    max_gradient(grad_input, grad_output, indices, Locate(input, geometry...), kStored);
  }
};
LT_THNN_LAYER(TemporalMaxPooling, Max<temporal, Stored::kFrame>);
LT_THNN_LAYER(SpatialMaxPooling, Max<spatial, Stored::kPlace>);
LT_THNN_LAYER(SpatialDilatedMaxPooling, Max<spatial_dilated, Stored::kPlace>);
LT_THNN_LAYER(VolumetricMaxPooling, Max<volumetric, Stored::kPacked>);
LT_THNN_LAYER(VolumetricDilatedMaxPooling, Max<volumetric_dilated, Stored::kPacked>);

template <auto Locate, class... Geometry>
struct Average<Locate, Regions (*)(const Tensor&, Geometry...)> {
  static void forward(const Tensor& input, Tensor& output, Geometry... geometry,
                      bool count_padding) {
    average_pool(output, input, Locate(input, geometry...), count_padding);
  }
  static void backward(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                       Geometry... geometry, bool count_padding) {
    average_pool_gradient(grad_input, grad_output, Locate(input, geometry...), count_padding);
  }
};
LT_THNN_LAYER(SpatialAveragePooling, Average<spatial>);
LT_THNN_LAYER(VolumetricAveragePooling, Average<volumetric>);

LT_KERNEL_NAMED("THNN.SpatialAdaptiveMaxPooling_updateOutput",
                Max<adaptive, Stored::kRowsColumns>::forward);

void SpatialAdaptiveMaxPooling_updateGradInput(const Tensor& input, const Tensor& grad_output,
                                               Tensor& grad_input, const Tensor& indices) {
  max_gradient(grad_input, grad_output, indices, adaptive_like(input, grad_output),
               Stored::kRowsColumns);
}
LT_THNN(SpatialAdaptiveMaxPooling_updateGradInput);

void SpatialAdaptiveAveragePooling_updateOutput(const Tensor& input, Tensor& output, Int width,
                                                Int height) {
  average_pool(output, input, adaptive(input, width, height), false);
}
LT_THNN(SpatialAdaptiveAveragePooling_updateOutput);

void SpatialAdaptiveAveragePooling_updateGradInput(const Tensor& input, const Tensor& grad_output,
                                                   Tensor& grad_input) {
  average_pool_gradient(grad_input, grad_output, adaptive_like(input, grad_output), false);
}
LT_THNN(SpatialAdaptiveAveragePooling_updateGradInput);

// Fractional pooling lists its axes innermost first, in 3D too: `Axis` is one Int for each.
template <class... Axis>
struct Fractional {
  static Shape outermost_first(Axis... values) {
    Shape sizes;
    (sizes.insert(0, values), ...);
    return sizes;
  }
  static void forward(const Tensor& input, Tensor& output, Axis... counts, Axis... kernel,
                      Tensor& indices, const Tensor& samples) {
    sample_or_batch(input, sizeof...(Axis));
    fractional_max_pool(output, indices, input, outermost_first(kernel...),
                        outermost_first(counts...), samples, Rules::kTorch7);
  }
  static void backward(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                       Axis... counts, Axis..., const Tensor& indices) {
    const Shape sizes = sample_or_batch(input, sizeof...(Axis));
    max_gradient(grad_input, grad_output, indices,
                 Regions::adaptive(sizes, outermost_first(counts...)), Stored::kPlace);
  }
};
LT_THNN_LAYER(SpatialFractionalMaxPooling, Fractional<Int, Int>);
LT_THNN_LAYER(VolumetricFractionalMaxPooling, Fractional<Int, Int, Int>);

// The Regions of the pooling that an unpooling layer undoes.
Regions spatial_pooled(const Tensor& input, Int width, Int height) {
  const Shape sizes = sample_or_batch(input, 2);
  return Regions::adaptive(ending_in(sizes, {height, width}), last_sizes(sizes, 2));
}

Regions volumetric_pooled(const Tensor& input, Int time, Int width, Int height, Int dT, Int dW,
                          Int dH, Int padT, Int padW, Int padH) {
  const Shape sizes = sample_or_batch(input, 3), stride = {dT, dH, dW};
  return Regions::sliding(ending_in(sizes, {time, height, width}),
                          {stride, stride, {padT, padH, padW}, {1, 1, 1}, false},
                          last_sizes(sizes, 3));
}

template <auto Locate, Stored kStored, class... Geometry>
struct Unpooling<Locate, kStored, Regions (*)(const Tensor&, Geometry...)> {
  static void forward(const Tensor& input, Tensor& output, const Tensor& indices,
                      Geometry... geometry) {
    const Regions regions = Locate(input, geometry...);
    scatter_in_planes(output, regions.input.sizes, input, stored_places(indices, regions, kStored),
                      regions.input.rank, 1, Meeting::kReplace);
  }
  static void backward(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                       const Tensor& indices, Geometry... geometry) {
    const Regions regions = Locate(input, geometry...);
    require_sizes(grad_output, regions.input.sizes, "gradOutput");
    gather_in_planes(grad_input, grad_output, stored_places(indices, regions, kStored),
                     regions.input.rank, 1);
  }
};
LT_THNN_LAYER(SpatialMaxUnpooling, Unpooling<spatial_pooled, Stored::kPlace>);
LT_THNN_LAYER(VolumetricMaxUnpooling, Unpooling<volumetric_pooled, Stored::kPacked>);

}  // namespace
}  // namespace lt::spatial
