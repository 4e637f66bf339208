// Padding of the last 1, 2 or 3 dimensions. A negative amount crops.
#include <string_view>

#include "nn/spatial/resampling.h"

namespace lt::spatial {
namespace {

enum class Border { kConstant, kReflect, kReplicate, kCircular };

Border border_named(const char* mode) {
  const std::string_view name = mode ? mode : "";
  if (name == "constant") return Border::kConstant;
  if (name == "reflect") return Border::kReflect;
  if (name == "replicate") return Border::kReplicate;
  require(name == "circular", "the mode must be constant, reflect, replicate or circular, got '",
          name.data(), "'");
  return Border::kCircular;
}

int64_t source_of(int64_t at, int64_t size, Border border) {
  if (at >= 0 && at < size) return at;
  if (border == Border::kReflect) return at < 0 ? -at : 2 * (size - 1) - at;
  if (border == Border::kReplicate) return at < 0 ? 0 : size - 1;
  return border == Border::kCircular ? (at % size + size) % size : Selection::kConstant;
}

Selection padding(const Shape& input_sizes, const Shape& before, const Shape& after,
                  Border border) {
  require_steps(before, before.dim(), -kLongestAxis, "padding");
  require_steps(after, before.dim(), -kLongestAxis, "padding");
  Shape sizes = last_sizes(input_sizes, before.dim());
  for (int d = 0; d < before.dim(); ++d) {
    const int64_t widest = std::max(before[d], after[d]);
    require(border != Border::kReflect || widest < sizes[d], "cannot reflect ", widest,
            " elements in a dimension of size ", sizes[d], " (the input is ", input_sizes, ")");
    sizes[d] += before[d] + after[d];
    require(sizes[d] >= 1, "input is too small: nothing of ", input_sizes, " is left by padding ",
            before, " before and ", after, " after");
  }
  return {input_sizes, sizes,
          [&](int d, Int i, Int size, Int) { return source_of(i - before[d], size, border); }};
}

// `before` and `after` have one amount per padded dimension, outermost first. `mode` is one of
// PyTorch's names. The input may be of any type.
void pad_nd(Tensor& output, const Tensor& input, const Shape& before, const Shape& after,
            const char* mode, double value) {
  padding(input.shape(), before, after, border_named(mode)).apply(output, input, value);
}
LT_KERNEL(pad_nd);

void pad_nd_gradient(Tensor& grad_input, const Shape& input_sizes, const Tensor& grad_output,
                     const Shape& before, const Shape& after, const char* mode) {
  padding(input_sizes, before, after, border_named(mode)).gradient(grad_input, grad_output);
}
LT_KERNEL(pad_nd_gradient);

// THNN's amounts come in pairs, innermost axis first: left, right, top, bottom, front, back.
template <Border kBorder, class... Amount>
struct Entries {
  static Selection select(const Tensor& input, std::array<Int, sizeof...(Amount)> amounts) {
    Shape before, after;
    for (size_t i = 0; i < amounts.size(); ++i) (i % 2 ? after : before).insert(0, amounts[i]);
    return padding(sample_or_batch(input, before.dim()), before, after, kBorder);
  }
  static void forward(const Tensor& input, Tensor& output, Amount... amounts) {
    select(input, {amounts...}).apply(output, input);
  }
  static void backward(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                       Amount... amounts) {
    select(input, {amounts...}).gradient(grad_input, grad_output);
  }
};

LT_THNN_LAYER(SpatialZeroPadding, Entries<Border::kConstant, Int, Int, Int, Int>);
LT_THNN_LAYER(SpatialReflectionPadding, Entries<Border::kReflect, Int, Int, Int, Int>);
LT_THNN_LAYER(SpatialReplicationPadding, Entries<Border::kReplicate, Int, Int, Int, Int>);
LT_THNN_LAYER(VolumetricReplicationPadding,
              Entries<Border::kReplicate, Int, Int, Int, Int, Int, Int>);

}  // namespace
}  // namespace lt::spatial
