// THNN's convolution entries. THNN lists time, width, height; the engine takes time, height, width.
#include "nn/spatial/convolution_layer.h"

namespace lt::spatial {
namespace {

using Layer = ConvolutionLayer;

Layer temporal_padded(Int kW, Int dW, Int padding) {
  return {{kW}, {{dW}, {padding}, {1}}, {}, Layer::Filters::kFrames, true};
}

Layer temporal(Int kW, Int dW) { return temporal_padded(kW, dW, 0); }

// The frame sizes are the weight's.
Layer temporal_with_sizes(Int kW, Int dW, Int, Int) { return temporal(kW, dW); }

Layer temporal_row(Int kW, Int dW, Int padW, bool features_first) {
  return {{kW}, {{dW}, {padW}, {1}}, {}, Layer::Filters::kRows, !features_first};
}

Layer spatial_dilated(Int kW, Int kH, Int dW, Int dH, Int padW, Int padH, Int dilationW,
                      Int dilationH) {
  return {{kH, kW}, {{dH, dW}, {padH, padW}, {dilationH, dilationW}}};
}

Layer spatial(Int kW, Int kH, Int dW, Int dH, Int padW, Int padH) {
  return spatial_dilated(kW, kH, dW, dH, padW, padH, 1, 1);
}

Layer spatial_depthwise(Int kW, Int kH, Int dW, Int dH, Int padW, Int padH) {
  return {{kH, kW}, {{dH, dW}, {padH, padW}, {1, 1}}, {}, Layer::Filters::kDepthwise};
}

Layer spatial_full_dilated(Int kW, Int kH, Int dW, Int dH, Int padW, Int padH, Int dilationW,
                           Int dilationH, Int adjW, Int adjH) {
  return {{kH, kW}, {{dH, dW}, {padH, padW}, {dilationH, dilationW}}, {adjH, adjW}};
}

Layer spatial_full(Int kW, Int kH, Int dW, Int dH, Int padW, Int padH, Int adjW, Int adjH) {
  return spatial_full_dilated(kW, kH, dW, dH, padW, padH, 1, 1, adjW, adjH);
}

Layer volumetric_dilated(Int kT, Int kW, Int kH, Int dT, Int dW, Int dH, Int padT, Int padW,
                         Int padH, Int dilationT, Int dilationW, Int dilationH) {
  return {{kT, kH, kW}, {{dT, dH, dW}, {padT, padH, padW}, {dilationT, dilationH, dilationW}}};
}

Layer volumetric(Int kT, Int kW, Int kH, Int dT, Int dW, Int dH, Int padT, Int padW, Int padH) {
  return volumetric_dilated(kT, kW, kH, dT, dW, dH, padT, padW, padH, 1, 1, 1);
}

// This and the next two take the kernel's sizes from the weight.
Layer volumetric_unsized(Int dT, Int dW, Int dH, Int padT, Int padW, Int padH) {
  return {{}, {{dT, dH, dW}, {padT, padH, padW}, {1, 1, 1}}};
}

Layer volumetric_full_dilated(Int dT, Int dW, Int dH, Int padT, Int padW, Int padH, Int dilationT,
                              Int dilationW, Int dilationH, Int adjT, Int adjW, Int adjH) {
  const Shape dilation = {dilationT, dilationH, dilationW};
  return {{}, {{dT, dH, dW}, {padT, padH, padW}, dilation}, {adjT, adjH, adjW}};
}

Layer volumetric_full(Int dT, Int dW, Int dH, Int padT, Int padW, Int padH, Int adjT, Int adjW,
                      Int adjH) {
  return volumetric_full_dilated(dT, dW, dH, padT, padW, padH, 1, 1, 1, adjT, adjW, adjH);
}

void keep(Tensor* finput, const Tensor& input, std::initializer_list<const Tensor*> others) {
  if (!finput) return;
  for (const Tensor* other : others) nn::require_separate(*finput, other, "finput");
  require_layer_type(*finput, input);
  // cunn rereads the input, and a copy would double what a GPU holds of each activation.
  if (input.blank().device > 0) return finput->resize({});
  finput->resize_as(input);
  static const auto copy_past_cache = tuned<bool(void*, void*)>("copy_past_cache");
  if (!copy_past_cache(finput, const_cast<Tensor*>(&input))) copy(*finput, input);
}

// Whether a layer's weight gradient is that of the input which forward saw, or of the tensor as it
// is now. Torch7's is the former where forward unfolds the input into `finput`; ours copies it
// there.
enum Input { kKept, kReread };

// The entries of a layer whose trailing arguments `Make` takes. Before those come `kBuffers` work
// tensors, of which only `finput` is used. THNN has no groups, so they come last, in a list that
// may be nil.
template <auto Make, int kBuffers, Input kInput = kReread, class = decltype(Make),
          class = std::make_index_sequence<kBuffers>>
struct Entries;

template <size_t>
using Buffer = const Tensor*;

template <auto Make, int kBuffers, Input kInput, class... Geometry, size_t... I>
struct Entries<Make, kBuffers, kInput, Layer (*)(Geometry...), std::index_sequence<I...>> {
  static Layer layer(Geometry... geometry, const Shape& groups) {
    Layer made = Make(geometry...);
    if (groups.dim()) made.window.groups = groups[0];
    return made;
  }
  template <class Pointer, class... Rest>
  static Pointer finput(Pointer first, Rest...) {
    return first;
  }
  static void forward(const Tensor& input, Tensor& output, const Tensor& weight, const Tensor* bias,
                      std::conditional_t<kInput == kKept && I == 0, Tensor*, Buffer<I>>... buffers,
                      Geometry... geometry, const Shape& groups) {
    if constexpr (kInput == kKept) keep(finput(buffers...), input, {&output, &weight, bias});
    layer(geometry..., groups).forward(output, input, weight, bias);
    ((void)buffers, ...);
  }
  static void backward(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                       const Tensor& weight, Buffer<I>..., Geometry... geometry,
                       const Shape& groups) {
    layer(geometry..., groups).backward(grad_input, input, grad_output, weight);
  }
  static void accumulate(const Tensor& input, const Tensor& grad_output, Tensor& grad_weight,
                         Tensor* grad_bias, Buffer<I>... buffers, Geometry... geometry,
                         double scale, const Shape& groups) {
    const Tensor* kept = kInput == kKept ? finput(buffers..., &input) : nullptr;
    const bool fits = kept && kept->type == input.type && kept->has_shape_of(input);
    layer(geometry..., groups)
        .accumulate(grad_weight, grad_bias, fits ? *kept : input, grad_output, scale);
  }
};

// The numbers are how many work tensors each of the three entries takes.
#define LT_CONVOLUTION(layer, make, input, in_forward, in_backward, in_accumulate) \
  LT_KERNEL_AS(kComposes, "THNN." #layer "_updateOutput",                          \
               Entries<make, in_forward, input>::forward);                         \
  LT_KERNEL_AS(kComposes, "THNN." #layer "_updateGradInput",                       \
               Entries<make, in_backward>::backward);                              \
  LT_KERNEL_AS(kComposes, "THNN." #layer "_accGradParameters",                     \
               Entries<make, in_accumulate, input>::accumulate)

LT_CONVOLUTION(TemporalPaddedConvolution, temporal_padded, kReread, 0, 0, 0);
LT_CONVOLUTION(TemporalRowConvolution, temporal_row, kKept, 2, 2, 2);
LT_CONVOLUTION(SpatialConvolutionMM, spatial, kKept, 2, 2, 2);
LT_CONVOLUTION(SpatialDepthWiseConvolution, spatial_depthwise, kKept, 2, 2, 2);
LT_CONVOLUTION(SpatialDilatedConvolution, spatial_dilated, kReread, 2, 1, 2);
LT_CONVOLUTION(SpatialFullConvolution, spatial_full, kReread, 2, 1, 2);
LT_CONVOLUTION(SpatialFullDilatedConvolution, spatial_full_dilated, kReread, 2, 1, 2);
LT_CONVOLUTION(VolumetricConvolution, volumetric_unsized, kReread, 2, 1, 2);
LT_CONVOLUTION(VolumetricConvolutionMM, volumetric, kKept, 1, 2, 1);
LT_CONVOLUTION(VolumetricDilatedConvolution, volumetric_dilated, kReread, 2, 1, 2);
LT_CONVOLUTION(VolumetricFullConvolution, volumetric_full, kReread, 2, 2, 2);
LT_CONVOLUTION(VolumetricFullDilatedConvolution, volumetric_full_dilated, kReread, 2, 2, 2);

LT_KERNEL_AS(kComposes, "THNN.TemporalConvolution_updateOutput",
             Entries<temporal_with_sizes, 0>::forward);
LT_KERNEL_AS(kComposes, "THNN.TemporalConvolution_updateGradInput", Entries<temporal, 0>::backward);
LT_KERNEL_AS(kComposes, "THNN.TemporalConvolution_accGradParameters",
             Entries<temporal, 0>::accumulate);

}  // namespace
}  // namespace lt::spatial
