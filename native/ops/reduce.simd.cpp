// Sums, products, moments and norms, of a whole tensor or along one dimension.
#include "ops/reduce.h"

#include <cmath>
#include <functional>

#include "core/simd.h"

namespace lt::ops {
namespace {

struct Identity {
  template <class V>
  V operator()(V v) const {
    return v;
  }
};

template <class T, class Term>
Accumulator<T> total_of_run(int64_t count, const Term& term, const T* data) {
  if constexpr (is_float<T>) {
    return simd::sum_run<double>(count, term, data);
  } else {
    int64_t total = 0;
    for (int64_t i = 0; i < count; ++i) total += term(int64_t{data[i]});
    return total;
  }
}

template <class T, class Term>
Accumulator<T> total_of(const Tensor& x, const Term& term) {
  return sum_runs<Accumulator<T>, T>(
      [&](int64_t count, const T* data) { return total_of_run(count, term, data); }, x);
}

double sum_all(const Tensor& x) {
  return with_numeric(x.type,
                      [&](auto zero) -> double { return total_of<decltype(zero)>(x, Identity()); });
}
LT_KERNEL(sum_all);

double mean_all(const Tensor& x) {
  require_elements(x);
  return sum_all(x) / x.numel();
}
LT_KERNEL(mean_all);

// Adds the rows up in order and in the element type, as Torch7 does.
template <class T>
void add_rows(T* __restrict totals, const T* rows, int64_t count, int64_t pitch, int64_t width) {
  std::fill_n(totals, width, T{0});
  int64_t r = 0;
  for (; r + 4 <= count; r += 4) {
    const T* row = rows + r * pitch;
    for (int64_t i = 0; i < width; ++i) {
      totals[i] = totals[i] + row[i] + row[i + pitch] + row[i + 2 * pitch] + row[i + 3 * pitch];
    }
  }
  for (; r < count; ++r) {
    for (int64_t i = 0; i < width; ++i) totals[i] += rows[r * pitch + i];
  }
}

void sum(Tensor& out, const Tensor& x, int64_t d) {
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    reduce_along<T>(out, x, d, [](T* totals, const Columns<T>& in) {
      if (in.pitch > 1) return add_rows(totals, in.data, in.length, in.pitch, in.width);
      *totals = static_cast<T>(total_of_run(in.length, Identity(), in.data));
    });
  });
}
LT_KERNEL(sum);

void mean(Tensor& out, const Tensor& x, int64_t d) {
  x.require_dim(d);
  with_float(x.type, [&, length = x.size[d]](auto zero) {
    using T = decltype(zero);
    sum(out, x, d);
    map<T, T>(kGrain, [n = T(length)](T total) { return total / n; }, out, out);
  });
}
LT_KERNEL(mean);

double prod_all(const Tensor& x) {
  return with_numeric(x.type, [&](auto zero) -> double {
    using T = decltype(zero);
    Accumulator<T> product = 1;
    const auto multiply = [&](int64_t count, const T* data) {
      for (int64_t i = 0; i < count; ++i) product *= data[i];
    };
    read_range<T>(0, x.numel(), multiply, x);
    return product;
  });
}
LT_KERNEL(prod_all);

void prod(Tensor& out, const Tensor& x, int64_t d) {
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    reduce_along<T>(out, x, d, [](T* products, const Columns<T>& in) {
      for (int64_t i = 0; i < in.width; ++i) {
        Accumulator<T> product = 1;
        for (int64_t r = 0; r < in.length; ++r) product *= in.data[r * in.pitch + i];
        products[i] = static_cast<T>(product);
      }
    });
  });
}
LT_KERNEL(prod);

struct SquaredDeviation {
  double centre;
  template <class V>
  V operator()(V v) const {
    return (v - centre) * (v - centre);
  }
};

// totals[i] = the sum down column i of term_for(i), in double.
template <class T, class TermFor>
void column_totals(double* totals, const Columns<T>& in, const TermFor& term_for) {
  std::fill_n(totals, in.width, 0.0);
  if (in.pitch == 1) {
    *totals = total_of_run(in.length, term_for(0), in.data);
    return;
  }
  for (int64_t r = 0; r < in.length; ++r) {
    const T* row = in.data + r * in.pitch;
    for (int64_t i = 0; i < in.width; ++i) totals[i] += term_for(i)(double{row[i]});
  }
}

double spread(double squares, int64_t count, bool biased, bool root) {
  const double variance = squares / (count - !biased);
  return root ? std::sqrt(variance) : variance;
}

double variance_all(const Tensor& x, bool biased, bool root) {
  return with_float(x.type, [&](auto zero) {
    const double squares = total_of<decltype(zero)>(x, SquaredDeviation{mean_all(x)});
    return spread(squares, x.numel(), biased, root);
  });
}
LT_KERNEL(variance_all);

void variance(Tensor& out, const Tensor& x, int64_t d, bool biased, bool root) {
  with_float(x.type, [&](auto zero) {
    using T = decltype(zero);
    reduce_along<T>(out, x, d, [&](T* results, const Columns<T>& in) {
      double means[kWidestColumns], squares[kWidestColumns];
      column_totals(means, in, [](int64_t) { return Identity(); });
      for (int64_t i = 0; i < in.width; ++i) means[i] /= in.length;
      column_totals(squares, in, [&](int64_t i) { return SquaredDeviation{means[i]}; });
      for (int64_t i = 0; i < in.width; ++i)
        results[i] = spread(squares[i], in.length, biased, root);
    });
  });
}
LT_KERNEL(variance);

// Calls `body` with the term of the p-norm, for p other than infinity.
template <class Body>
decltype(auto) with_norm_term(double p, Body body) {
  if (p == 2) return body([](auto v) { return v * v; });
  if (p == 1) return body([](auto v) { return v < 0 ? -v : v; });
  if (p == 0) return body([](auto v) { return v != 0 ? decltype(v){} + 1 : decltype(v){}; });
  return body([p](auto v) {
    if constexpr (std::is_same_v<decltype(v), double>) {
      return std::pow(std::abs(v), p);
    } else {
      for (int i = 0; i < simd::kLanes<double>; ++i) v[i] = std::pow(std::abs(v[i]), p);
      return v;
    }
  });
}

double norm_from_total(double total, double p) {
  return p == 2 ? std::sqrt(total) : p == 0 || p == 1 ? total : std::pow(total, 1 / p);
}

// The largest magnitude for p = infinity, and the smallest for minus infinity.
template <class T>
double extreme_magnitude(double so_far, const T* data, int64_t count, int64_t step, double p) {
  for (int64_t i = 0; i < count && so_far == so_far; ++i) {
    const double magnitude = std::abs(data[i * step]);
    if (!(p > 0 ? magnitude <= so_far : magnitude >= so_far)) so_far = magnitude;
  }
  return so_far;
}

double norm_all(const Tensor& x, double p) {
  return with_float(x.type, [&](auto zero) {
    using T = decltype(zero);
    if (!std::isinf(p)) {
      return norm_from_total(with_norm_term(p, [&](auto term) { return total_of<T>(x, term); }), p);
    }
    double extreme = p > 0 ? 0 : -p;
    const auto visit = [&](int64_t count, const T* data) {
      extreme = extreme_magnitude(extreme, data, count, 1, p);
    };
    read_range<T>(0, x.numel(), visit, x);
    return extreme;
  });
}
LT_KERNEL(norm_all);

void norm(Tensor& out, const Tensor& x, double p, int64_t d) {
  with_float(x.type, [&](auto zero) {
    using T = decltype(zero);
    reduce_along<T>(out, x, d, [p](T* norms, const Columns<T>& in) {
      if (std::isinf(p)) {
        for (int64_t i = 0; i < in.width; ++i) {
          norms[i] = extreme_magnitude(p > 0 ? 0 : -p, in.data + i, in.length, in.pitch, p);
        }
        return;
      }
      double totals[kWidestColumns];
      with_norm_term(p,
                     [&](auto term) { column_totals(totals, in, [&](int64_t) { return term; }); });
      for (int64_t i = 0; i < in.width; ++i) norms[i] = norm_from_total(totals[i], p);
    });
  });
}
LT_KERNEL(norm);

double dist(const Tensor& x, const Tensor& y, double p) {
  require_same_count(x, y);
  Tensor difference(x.type, x.shape());
  with_float(x.type, [&](auto zero) {
    using T = decltype(zero);
    map<T, T, T>(kGrain, std::minus<T>(), difference, x, y);
  });
  return norm_all(difference, p);
}
LT_KERNEL(dist);

// Torch7 rounds a dot product to the element type.
double dot(const Tensor& x, const Tensor& y) {
  return with_numeric(x.type, [&](auto zero) -> double {
    using T = decltype(zero);
    const auto run = [](int64_t count, const T* a, const T* b) {
      Accumulator<T> total = 0;
      if constexpr (is_float<T>) {
        total = simd::sum_run<double>(count, std::multiplies<>(), a, b);
      } else {
        for (int64_t i = 0; i < count; ++i) total += int64_t{a[i]} * b[i];
      }
      return total;
    };
    return static_cast<T>(sum_runs<Accumulator<T>, T, T>(run, x, y));
  });
}
LT_KERNEL(dot);

bool any(const Tensor& x) {
  require_elements(x);
  return total_of<uint8_t>(x, Identity()) > 0;
}
LT_KERNEL(any);

bool all(const Tensor& x) {
  require_elements(x);
  return total_of<uint8_t>(x, [](int64_t v) { return v == 0; }) == 0;
}
LT_KERNEL(all);

}  // namespace
}  // namespace lt::ops
