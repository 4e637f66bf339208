// Running sums and products along a dimension, and limits on the norms of its slices.
#include <cmath>
#include <functional>
#include <vector>

#include "core/kernel.h"
#include "core/loop.h"

namespace lt::ops {
namespace {

// Calls `body(around, const T* from, T* to)` on a contiguous input and result of one shape.
template <class T, class Body>
void transform_around(Tensor& out, const Tensor& source, int64_t d, const Body& body) {
  const Tensor x = source.contiguous();
  const Around around(x, d);
  out.resize_as(x);
  const DenseResult result(out, {&x});
  body(around, x.data<T>(), result.data<T>());
  result.finish();
}

template <class Combine, int Start>
void accumulate(Tensor& out, const Tensor& x, int64_t d) {
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    using Total = Accumulator<T>;
    transform_around<T>(out, x, d, [](const Around& around, const T* from, T* to) {
      const int64_t inner = around.inner, block = around.length * inner;
      parallel_for(around.outer, grain_for(block), [&](int64_t begin, int64_t end) {
        std::vector<Total> totals;
        for (int64_t first = begin * block; first < end * block; first += block) {
          if (inner == 1) {
            Total total = Start;
            for (int64_t i = first, last = first + block; i < last; ++i) {
              to[i] = total = Combine()(total, from[i]);
            }
            continue;
          }
          totals.assign(inner, Start);
          for (int64_t row = first; row < first + block; row += inner) {
            for (int64_t i = 0; i < inner; ++i) {
              to[row + i] = totals[i] = Combine()(totals[i], from[row + i]);
            }
          }
        }
      });
    });
  });
}
LT_KERNEL_NAMED("cumsum", accumulate<std::plus<>, 0>);
LT_KERNEL_NAMED("cumprod", accumulate<std::multiplies<>, 1>);

template <class T>
double sum_of_powers(const T* values, int64_t count, double p) {
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) {
    const double size = std::abs(values[i]);
    sum += p == 2 ? size * size : p == 1 ? size : std::pow(size, p);
  }
  return sum;
}

// Torch7 adds this to a norm before dividing by it.
constexpr double kNormMargin = 1e-7;

void renorm(Tensor& out, const Tensor& x, double p, int64_t d, double most) {
  require(p > 0, "non-positive-norm not supported, got ", p);
  require(x.dim() > 1, "need at least 2 dimensions, got ", x.dim(), " dimensions");
  with_float(x.type, [&](auto zero) {
    using T = decltype(zero);
    transform_around<T>(out, x, d, [&](const Around& around, const T* from, T* to) {
      const int64_t inner = around.inner, block = around.length * inner;
      const int64_t total = around.outer * block;
      parallel_for(around.length, grain_for(around.outer * inner), [&](int64_t begin, int64_t end) {
        for (int64_t slice = begin; slice < end; ++slice) {
          double sum = 0;
          for (int64_t row = slice * inner; row < total; row += block) {
            sum += sum_of_powers(from + row, inner, p);
          }
          const T norm = std::pow(sum, 1 / p);
          const T scale = norm > T(most) ? T(most) / (norm + kNormMargin) : 1;
          for (int64_t row = slice * inner; row < total; row += block) {
            for (int64_t i = row; i < row + inner; ++i) to[i] = from[i] * scale;
          }
        }
      });
    });
  });
}
LT_KERNEL(renorm);

}  // namespace
}  // namespace lt::ops
