// Maxima and minima. The first of equal elements wins, and a NaN beats every number.
#include <functional>

#include "core/simd.h"
#include "ops/reduce.h"

namespace lt::ops {
namespace {

template <class Better, class T>
bool beats(T candidate, T best) {
  return Better()(candidate, best) || (candidate != candidate && best == best);
}

template <class Better, class T>
T best_of_run(const T* data, int64_t count) {
  constexpr int lanes = simd::kLanes<T>;
  const auto pick = [](auto a, auto b) { return Better()(a, b) ? a : b; };
  T best = data[0];
  int64_t i = 0;
  if (count >= 2 * lanes) {
    simd::Vec<T> even = simd::broadcast(best), odd = even;
    simd::Mask<simd::Vec<T>> unordered = {};
    for (; i + 2 * lanes <= count; i += 2 * lanes) {
      const auto a = simd::load(data + i), b = simd::load(data + i + lanes);
      even = pick(a, even);
      odd = pick(b, odd);
      unordered |= (a != a) | (b != b);
    }
    if (simd::any(unordered)) return std::numeric_limits<T>::quiet_NaN();
    best = simd::fold(pick(even, odd), pick);
  }
  for (; i < count; ++i) {
    if (beats<Better>(data[i], best)) best = data[i];
  }
  return best;
}

template <class T>
int64_t position_of(T value, const T* data, int64_t count) {
  constexpr int lanes = simd::kLanes<T>;
  int64_t i = 0;
  for (; value == value && i + 4 * lanes <= count; i += 4 * lanes) {
    const auto hit = [&](int k) { return simd::load(data + i + k * lanes) == value; };
    if (simd::any((hit(0) | hit(1)) | (hit(2) | hit(3)))) break;
  }
  while (i + 1 < count && data[i] != value && data[i] == data[i]) ++i;
  return i;
}

template <class Better>
double extreme_all(const Tensor& x) {
  require_elements(x);
  return with_numeric(x.type, [&](auto zero) -> double {
    using T = decltype(zero);
    const auto pick = [](T best, T other) { return beats<Better>(other, best) ? other : best; };
    const auto part = [&](int64_t begin, int64_t end) {
      T best = *x.data<T>();
      const auto run = [&](int64_t n, const T* data) {
        best = pick(best, best_of_run<Better>(data, n));
      };
      read_range<T>(begin, end, run, x);
      return best;
    };
    return reduce_ranges<T>(x.numel(), part, pick);
  });
}
LT_KERNEL_NAMED("max_all", extreme_all<std::greater<>>);
LT_KERNEL_NAMED("min_all", extreme_all<std::less<>>);

template <class Better, class T>
void best_of_columns(T* __restrict best, int64_t* __restrict where, const Columns<T>& in,
                     int base) {
  if (in.pitch == 1) {
    const int64_t at = position_of(best_of_run<Better>(in.data, in.length), in.data, in.length);
    *best = in.data[at];
    *where = at + base;
    return;
  }
  std::copy_n(in.data, in.width, best);
  std::fill_n(where, in.width, base);
  for (int64_t r = 1; r < in.length; ++r) {
    const T* row = in.data + r * in.pitch;
    for (int64_t i = 0; i < in.width; ++i) {
      const bool wins = Better()(row[i], best[i]) | ((row[i] != row[i]) & (best[i] == best[i]));
      where[i] = wins ? r + base : where[i];
      best[i] = wins ? row[i] : best[i];
    }
  }
}

template <class Better>
void extreme(Tensor& values, Tensor& indices, const Tensor& x, int64_t d, int base) {
  x.require_dim(d);
  require(x.size[d] > 0, "dimension ", d + 1, " has no elements");
  require(&values != &indices, "the values and the indices need a tensor each");
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    const Tensor dense = x.contiguous();
    values.resize(dense.shape().with(d, 1));
    indices.resize_as(values);
    const DenseResult best(values, {&dense}), where(indices, {&dense, &values});
    T* best_data = best.data<T>();
    int64_t* where_data = where.data<int64_t>();
    for_columns<T>(dense, d, [&](int64_t at, const Columns<T>& in) {
      best_of_columns<Better>(best_data + at, where_data + at, in, base);
    });
    best.finish();
    where.finish();
  });
}
LT_KERNEL_NAMED("max", extreme<std::greater<>>);
LT_KERNEL_NAMED("min", extreme<std::less<>>);

}  // namespace
}  // namespace lt::ops
