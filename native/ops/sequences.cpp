// Tensors whose elements follow a formula.
#include <cmath>

#include "core/kernel.h"
#include "core/loop.h"

namespace lt::ops {
namespace {

// Sets element i to `formula(i)`. A result that has `count` elements already keeps its shape.
template <class T, class Formula>
void tabulate(Tensor& out, int64_t count, const Formula& formula) {
  if (out.numel() != count) out.resize({count});
  const DenseResult result(out);
  T* to = result.data<T>();
  parallel_for(count, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) to[i] = convert<T>(formula(i));
  });
  result.finish();
}

// For an integer type, the three numbers are first cut to integers.
void range(Tensor& out, double from, double to, double by) {
  require(std::isfinite(from) && std::isfinite(to), "the bounds must be finite, got ", from,
          " and ", to);
  with_numeric(out.type, [&](auto zero) {
    using T = decltype(zero);
    using Number = Accumulator<T>;
    const auto cut = [](double number) { return is_float<T> ? number : std::trunc(number); };
    const double first = cut(from), last = cut(to), step = cut(by);
    require(step > 0 || step < 0, "step must be a non-null number, got ", by);
    require(step > 0 ? last >= first : last <= first,
            "upper bound and larger bound incoherent with step sign: from ", from, " to ", to,
            " by ", by);
    const double count = (last - first) / step + 1;
    require(count < 0x1p62, "too many elements: ", count);
    const Number start = convert<Number>(first), stride = convert<Number>(step);
    tabulate<T>(out, static_cast<int64_t>(count), [=](int64_t i) { return start + i * stride; });
  });
}
LT_KERNEL(range);

// The arithmetic is in the element type and in this order, which gives Torch7's last digits.
template <bool Powers>
void spaced(Tensor& out, double from, double to, int64_t count) {
  require(count > 1 || (count == 1 && from == to), "invalid number of points: ", count, " from ",
          from, " to ", to);
  with_float(out.type, [&](auto zero) {
    using T = decltype(zero);
    tabulate<T>(out, count, [a = T(from), b = T(to), count](int64_t i) {
      const T point = count == 1 ? a : a + T(i) * (b - a) / T(count - 1);
      return Powers ? std::pow(10.0, double{point}) : point;
    });
  });
}
LT_KERNEL_NAMED("linspace", spaced<false>);
LT_KERNEL_NAMED("logspace", spaced<true>);

}  // namespace
}  // namespace lt::ops
