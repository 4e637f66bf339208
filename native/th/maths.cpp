// TH's arithmetic, which is luatorch's kernels under other names.
#include <cmath>
#include <vector>

#include "th/support.h"

namespace lt::th {
namespace {

template <class Number, class... Args>
Number number(const char* kernel, const Args&... args) {
  const double result = ask<double>(kernel, args...);
  require(is_float<Number> || std::abs(result) < 0x1p53, "a whole result must be below 2^53, got ",
          result);
  return convert<Number>(result);
}

// Kernels take and return numbers as doubles, which do not hold every long.
template <class Number>
double exactly(Number value) {
  if constexpr (std::is_same_v<Number, long>) {
    require(double(value) < 0x1p63 && long(double(value)) == value,
            "a number past 2^53 must be one that a double holds, got ", value);
  }
  return value;
}

void drop(int d, bool keep, void* out, void* indices = nullptr) {
  if (keep) return;
  run("squeeze_dim", out, out, d);
  if (indices) run("squeeze_dim", indices, indices, d);
}

void filled(void* out, const Shape& sizes, double value) {
  run("filled", out, Packed(sizes_only(sizes)), value);
}

template <class Element>
void fill_exactly(Tensor& x, const Element* value) {
  fill(x, *value);
}

// Packages fill with values such as LONG_MAX.
void fill_exactly(Tensor& x, const long* value) {
  if (std::abs(double(*value)) < 0x1p53 || x.numel() == 0) return fill(x, *value);
  const Tensor one(LT_LONG, {1});
  *one.data<int64_t>() = *value;
  copy(x, one.expand({x.numel()}));
}

void half_open_range(void* out, double first, double end, double step) {
  run("range", out, first, end, step);
  Tensor& x = tensor(out);
  if (std::fmod(end - first, step) == 0) x.resize(sizes_only({x.numel() - 1}));
}

void join(void* out, const void* parts, int count, int d) {
  require(count > 0 && parts, "invalid number of inputs: ", count);
  std::vector<int64_t> packed(count + 1, count);
  std::memcpy(&packed[1], parts, count * sizeof(void*));
  run("cat", out, packed.data(), d);
}

Tensor median_of(const Tensor& x) {
  const Tensor all = x.contiguous().view({-1});
  Tensor value = x.blank(), index(LT_LONG, int{x.device});
  run("median", &value, &index, &all, 0, kFrom0);
  return value;
}

template <class Element>
void log_gamma(Tensor& out, const Tensor& x) {
  const Tensor values = x.clone();
  Element* first = values.data<Element>();
  int sign;
  std::for_each(first, first + x.numel(), [&](Element& value) { value = lgamma_r(value, &sign); });
  out.resize_as(values);
  copy(out, values);
}

}  // namespace
}  // namespace lt::th

#define TH_GENERIC_FILE "functions/maths.h"
#include "TH/THGenerateAllTypes.h"
