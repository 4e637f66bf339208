// Where pooling windows lie.
#include "nn/spatial/pooling.h"

namespace lt::spatial {
namespace {

int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }
int64_t ceil_divide(int64_t a, int64_t b) { return -floor_divide(-a, b); }

void check(const Sliding& window) {
  const int rank = window.kernel.dim();
  require_steps(window.kernel, rank, 1, "kernel size");
  require_steps(window.stride, rank, 1, "stride");
  require_steps(window.padding, rank, 0, "padding");
  require_steps(window.dilation, rank, 1, "dilation");
  for (int d = 0; d < rank; ++d) {
    require(window.padding[d] <= window.kernel[d] / 2,
            "pad should be smaller than half of kernel size, but got padding ", window.padding,
            " for kernel ", window.kernel);
  }
}

Span clip(int64_t origin, int64_t kernel, int64_t dilation, int64_t size, int64_t padding) {
  const auto taps_before = [&](int64_t end) {
    return std::clamp<int64_t>(ceil_divide(end - origin, dilation), 0, kernel);
  };
  if (origin >= 0 && origin + (kernel - 1) * dilation < size) {
    return {origin, origin, kernel, kernel};
  }
  const int64_t skipped = taps_before(0), count = taps_before(size) - skipped;
  return {origin, count ? origin + skipped * dilation : 0, count, taps_before(size + padding)};
}

Regions with_counts(const Shape& input_sizes, const Shape& counts) {
  const Planes input(input_sizes, counts.dim()), output(ending_in(input_sizes, counts), input.rank);
  output.require_room();
  return {input, output};
}

}  // namespace

Regions Regions::sliding(const Shape& input_sizes, const Sliding& window, Rules rules) {
  check(window);
  const int rank = window.kernel.dim();
  const Planes input(input_sizes, rank);
  const bool padded =
      std::any_of(window.padding.begin(), window.padding.end(), [](int64_t p) { return p > 0; });
  Shape counts;
  for (int d = 0; d < rank; ++d) {
    const int64_t size = input.axis[kAxes - rank + d];
    const int64_t stride = window.stride[d], padding = window.padding[d];
    const int64_t slack = size + 2 * padding - (window.kernel[d] - 1) * window.dilation[d] - 1;
    int64_t last = window.ceil_mode ? ceil_divide(slack, stride) : floor_divide(slack, stride);
    require(last >= 0, "Output size is too small: an input of size ", input_sizes,
            " holds no window of size ", window.kernel);
    if ((padded || rules == Rules::kPyTorch) && last * stride >= size + padding) --last;
    counts.push_back(last + 1);
  }
  return sliding(input_sizes, window, counts);
}

Regions Regions::sliding(const Shape& input_sizes, const Sliding& window, const Shape& counts) {
  check(window);
  Regions regions = with_counts(input_sizes, counts);
  for (int d = 0, a = kAxes - counts.dim(); a < kAxes; ++d, ++a) {
    Axis& axis = regions.axes[a];
    axis = {std::vector<Span>(counts[d]), window.dilation[d], window.kernel[d], window.stride[d]};
    for (int64_t i = 0; i < counts[d]; ++i) {
      axis.spans[i] = clip(i * axis.stride - window.padding[d], axis.kernel, axis.dilation,
                           regions.input.axis[a], window.padding[d]);
    }
  }
  return regions;
}

Regions Regions::adaptive(const Shape& input_sizes, const Shape& counts) {
  Regions regions = with_counts(input_sizes, counts);
  for (int a = 0; a < kAxes; ++a) {
    const int64_t size = regions.input.axis[a], count = regions.output.axis[a];
    regions.axes[a].spans.resize(count);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t first = i * size / count, taps = ceil_divide((i + 1) * size, count) - first;
      regions.axes[a].spans[i] = {first, first, taps, taps};
    }
  }
  return regions;
}

}  // namespace lt::spatial
