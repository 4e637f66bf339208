// Counts of elements in equal bins.
#include <cmath>

#include "core/kernel.h"
#include "core/loop.h"

namespace lt::ops {
namespace {

// Equal bounds stand for the extremes of the values, which are NaN if any value is.
template <class T>
std::pair<T, T> bounds_of(const T* values, int64_t count, T low, T high) {
  if (low != high) return {low, high};
  low = high = count ? values[0] : 0;
  for (int64_t i = 0; i < count; ++i) {
    if (std::isnan(values[i])) return {values[i], values[i]};
    low = std::min(low, values[i]);
    high = std::max(high, values[i]);
  }
  return low == high ? std::pair<T, T>{low - 1, high + 1} : std::pair<T, T>{low, high};
}

// The arithmetic is in the element type and in this order, so that values on an edge fall as in
// Torch7.
template <class T>
void count_into(int64_t* counts, int64_t bins, const T* values, int64_t length, T low, T high) {
  for (int64_t i = 0; i < length; ++i) {
    if (!(values[i] >= low && values[i] <= high)) continue;
    const auto bin = static_cast<int64_t>((values[i] - low) / (high - low) * T(bins));
    ++counts[std::min(bin, bins - 1)];
  }
}

void histogram(Tensor& out, const Tensor& source, int64_t bins, double from, double to,
               bool by_row) {
  require(bins > 0, "the number of bins must be positive, got ", bins);
  require(source.numel() > 0 || from != to, "tensor must have one dimension, got an empty one");
  require(!by_row || source.dim() == 2, "invalid dimension: expected a matrix, got size ", source);
  const Tensor x = source.contiguous();
  const int64_t rows = by_row ? x.size[0] : 1, length = by_row ? x.size[1] : x.numel();
  const Tensor counts(LT_LONG, by_row ? Shape{rows, bins} : Shape{bins});
  fill(counts, 0);
  with_float(x.type, [&](auto zero) {
    using T = decltype(zero);
    const auto [low, high] = bounds_of<T>(x.data<T>(), x.numel(), from, to);
    require(!std::isinf(low) && !std::isinf(high) && !std::isinf(high - low) && low != high,
            "the range from ", double{low}, " to ", double{high}, " cannot be divided into bins");
    for (int64_t row = 0; row < rows; ++row) {
      count_into(counts.data<int64_t>() + row * bins, bins, x.data<T>() + row * length, length, low,
                 high);
    }
  });
  out.resize_as(counts);
  copy(out, counts);
}
LT_KERNEL(histogram);

}  // namespace
}  // namespace lt::ops
