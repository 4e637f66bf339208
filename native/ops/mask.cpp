// Reading and writing through a byte mask, and finding nonzero elements.
#include "core/kernel.h"
#include "core/loop.h"

namespace lt::ops {
namespace {

// A checked, contiguous mask for `x` that no write to `x` can change.
struct Mask : Tensor {
  Mask(const Tensor& mask, const Tensor& x)
      : Tensor(may_overlap(mask, x) ? mask.clone() : mask.contiguous()) {
    require_same_count(x, mask);
    const uint8_t* flags = data<uint8_t>();
    uint8_t largest = 0;
    int64_t sum = 0;
    for (int64_t i = 0, count = numel(); i < count; ++i) {
      largest = std::max(largest, flags[i]);
      sum += flags[i];
    }
    require(largest <= 1, "Mask tensor can take 0 and 1 values only, got ", largest);
    ones = sum;
  }

  int64_t ones;
};

// Nothing selected gives a tensor with no dimensions.
void masked_select(Tensor& out, const Tensor& source, const Tensor& flags) {
  out.require_type(source.type);
  const Mask mask(flags, source);
  const Tensor x = source.contiguous();
  out.resize(mask.ones ? Shape{mask.ones} : Shape{});
  const DenseResult result(out, {&x, &mask});
  with_width(element_size(x.type), [&](auto word) {
    const auto* from = reinterpret_cast<decltype(word)*>(x.bytes());
    auto* to = reinterpret_cast<decltype(word)*>(result.bytes());
    const uint8_t* keep = mask.data<uint8_t>();
    // Every element is written, and then kept or not: a branch would be mispredicted.
    for (int64_t i = 0, kept = 0, wanted = mask.ones; kept < wanted; kept += keep[i++]) {
      to[kept] = from[i];
    }
  });
  result.finish();
}
LT_KERNEL(masked_select);

void masked_fill(Tensor& x, const Tensor& flags, double value) {
  const Mask mask(flags, x);
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    map<T, T, uint8_t>(
        kGrain, [fresh = convert<T>(value)](T old, uint8_t set) { return set ? fresh : old; }, x, x,
        mask);
  });
}
LT_KERNEL(masked_fill);

void masked_copy(Tensor& x, const Tensor& flags, const Tensor& source) {
  const Mask mask(flags, x);
  require(source.numel() >= mask.ones,
          "Number of elements of src < number of ones in mask: ", source.numel(), " < ", mask.ones);
  const Tensor values = may_overlap(x, source) ? source.clone() : source.contiguous();
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    const T* next = values.data<T>();
    write_in_order<T, T, uint8_t>(
        [&](int64_t count, T* to, const T* old, const uint8_t* set) {
          for (int64_t i = 0; i < count; ++i) to[i] = set[i] ? *next++ : old[i];
        },
        x, x, mask);
  });
}
LT_KERNEL(masked_copy);

// One row of indices from `base` per nonzero element; if there is none, no dimensions.
void nonzero(Tensor& out, const Tensor& source, int base) {
  const Tensor x = source.contiguous();
  with_numeric(x.type, [&](auto zero) {
    const int64_t total = x.numel(), dims = x.dim();
    const auto* values = x.data<decltype(zero)>();
    const int64_t count = total - std::count(values, values + total, zero);
    out.require_type(LT_LONG);
    out.resize(count ? Shape{count, dims} : Shape{});
    const DenseResult result(out, {&x});
    values = x.data<decltype(zero)>();
    int64_t* row = result.data<int64_t>();
    int64_t at[kMaxDims] = {};
    for (int64_t i = 0; i < total; ++i) {
      if (values[i] != zero) {
        for (int d = 0; d < dims; ++d) *row++ = at[d] + base;
      }
      for (int d = dims - 1; ++at[d] == x.size[d] && d > 0; --d) at[d] = 0;
    }
    result.finish();
  });
}
LT_KERNEL(nonzero);

}  // namespace
}  // namespace lt::ops
