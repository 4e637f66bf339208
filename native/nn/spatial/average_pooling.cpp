// Average pooling and its gradient. The input rows under an output row are summed first, which
// vectorises and is shared by all the row's windows. Dilation is always 1.
#include "nn/spatial/pooling.h"

namespace lt::spatial {
namespace {

// Calls `body(z, y, taps)` for each output row of a plane, with `sums` zeroed.
template <class T, class Body>
void for_each_output_row(const Regions& regions, std::vector<T>& sums, int64_t Span::* counted,
                         const Body& body) {
  for (const Span& z : regions.axes[0].spans) {
    for (const Span& y : regions.axes[1].spans) {
      std::fill(sums.begin(), sums.end(), T{0});
      body(z, y, static_cast<T>(z.*counted * y.*counted));
    }
  }
}

}  // namespace

void average_pool(Tensor& output, const Tensor& input, const Regions& regions, bool count_padding) {
  const auto counted = count_padding ? &Span::padded_count : &Span::count;
  const int64_t width = regions.input.axis[2];
  map_planes(output, regions.output, input, regions.input, [&](auto zero) {
    using T = decltype(zero);
    return [&, sums = std::vector<T>(width)](T* out, const T* in, int64_t) mutable {
      for_each_output_row(regions, sums, counted, [&](const Span& z, const Span& y, T rows) {
        regions.for_each_row(z, y, [&](int64_t start) { add_row(sums.data(), in + start, width); });
        for (const Span& x : regions.axes[2].spans) {
          T total = 0;
          for (int64_t k = 0; k < x.count; ++k) total += sums[x.first + k];
          *out++ = total / (rows * x.*counted);
        }
      });
    };
  });
}

void average_pool_gradient(Tensor& grad_input, const Tensor& grad_output, const Regions& regions,
                           bool count_padding) {
  require_sizes(grad_output, regions.output.sizes, "gradOutput");
  const auto counted = count_padding ? &Span::padded_count : &Span::count;
  const int64_t width = regions.input.axis[2];
  map_planes(grad_input, regions.input, grad_output, regions.output, [&](auto zero) {
    using T = decltype(zero);
    return [&, sums = std::vector<T>(width)](T* out, const T* in, int64_t) mutable {
      std::fill_n(out, regions.input.area, T{0});
      for_each_output_row(regions, sums, counted, [&](const Span& z, const Span& y, T rows) {
        for (const Span& x : regions.axes[2].spans) {
          const T share = *in++ / (rows * x.*counted);
          for (int64_t k = 0; k < x.count; ++k) sums[x.first + k] += share;
        }
        regions.for_each_row(z, y,
                             [&](int64_t start) { add_row(out + start, sums.data(), width); });
      });
    };
  });
}

}  // namespace lt::spatial
