// Elementwise comparisons. The result is a ByteTensor, or has the type of the inputs.
#include <functional>

#include "ops/elementwise.h"

namespace lt::ops {
namespace {

// Results of the inputs' type are rare, so they are converted from a mask.
template <class Compare>
void as_mask(Tensor& out, const Tensor& x, Compare compare) {
  if (out.type == LT_BYTE) return compare(out);
  Tensor mask(LT_BYTE, x.shape());
  compare(mask);
  copy(out, mask);
}

template <class Relation>
void compare(Tensor& out, const Tensor& x, const Tensor& y) {
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    prepare_result(out, x, y);
    as_mask(out, x, [&](const Tensor& mask) {
      map<uint8_t, T, T>(kGrain, [](T a, T b) { return Relation()(a, b); }, mask, x, y);
    });
  });
}

template <class Relation>
void compare_scalar(Tensor& out, const Tensor& x, double value) {
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    prepare_result(out, x);
    as_mask(out, x, [&](const Tensor& mask) {
      map<uint8_t, T>(kGrain, [b = convert<T>(value)](T a) { return Relation()(a, b); }, mask, x);
    });
  });
}

#define LT_COMPARISON(name, Relation)       \
  LT_KERNEL_NAMED(name, compare<Relation>); \
  LT_KERNEL_NAMED(name "_scalar", compare_scalar<Relation>)

LT_COMPARISON("lt", std::less<>);
LT_COMPARISON("le", std::less_equal<>);
LT_COMPARISON("gt", std::greater<>);
LT_COMPARISON("ge", std::greater_equal<>);
LT_COMPARISON("eq", std::equal_to<>);
LT_COMPARISON("ne", std::not_equal_to<>);

bool equal(const Tensor& x, const Tensor& y) {
  return x.has_shape_of(y) && with_numeric(x.type, [&](auto zero) {
           using T = decltype(zero);
           const auto differs = [](int64_t n, const T* a, const T* b) {
             return !std::equal(a, a + n, b);
           };
           return sum_runs<int64_t, T, T>(differs, x, y) == 0;
         });
}
LT_KERNEL(equal);

}  // namespace
}  // namespace lt::ops
