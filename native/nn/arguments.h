// Checks and conversions of the arguments that layers' kernels share.
#pragma once

#include <optional>

#include "core/tensor.h"

namespace lt::nn {

inline void require_paired(const Tensor& a, const char* a_name, const Tensor& b,
                           const char* b_name) {
  require(a.numel() == b.numel(), a_name, " and ", b_name,
          " have different number of elements: ", a_name, " is ", a, ", ", b_name, " is ", b);
  require(a.type == b.type, a_name, " is a ", type_name(a.type), "Tensor, but ", b_name, " is a ",
          type_name(b.type), "Tensor");
}

// `own` is a tensor of the layer's, so a wrong type means that the layer was not converted.
inline void require_layer_type(const Tensor& own, const Tensor& given) {
  require(own.type == given.type, "the layer is of type ", type_name(own.type),
          "Tensor, but was given a ", type_name(given.type), "Tensor");
}

// Resizing a result must not change an argument whose sizes were checked and are relied on later.
inline void require_separate(const Tensor& result, const Tensor* other, const char* name) {
  require(&result != other, "the result and ", name, " need a tensor each");
}

inline void shape_like(Tensor& result, const Tensor& input) {
  require_layer_type(result, input);
  result.resize_as(input);
}

inline void set_scalar(Tensor& result, const Tensor& input, double value) {
  require_layer_type(result, input);
  result.resize({1});
  fill(result, value);
}

// An optional tensor with one value for each channel or class, of any stride.
template <class T>
class PerChannel {
 public:
  PerChannel(const Tensor* tensor, int64_t count, const char* name) {
    if (!tensor) return;
    require(tensor->numel() == count && (tensor->dim() == 1 || tensor->is_contiguous()), name,
            " should be a vector of ", count, " elements, but is ", *tensor);
    data_ = tensor->data<T>();
    stride_ = tensor->dim() == 1 ? tensor->stride[0] : 1;
  }

  explicit operator bool() const { return data_; }
  T& operator[](int64_t i) const { return data_[i * stride_]; }
  T value_or(int64_t i, T otherwise) const { return data_ ? (*this)[i] : otherwise; }

 private:
  T* data_ = nullptr;
  int64_t stride_ = 0;
};

// A private copy of some indices, counted from 0 and all checked, so that no later write can make
// one point outside a tensor. Those equal to `skipped`, before the base is taken off, become -1.
class Indices {
 public:
  Indices(const Tensor& given, int64_t limit, int64_t base, const char* name,
          std::optional<int64_t> skipped = {})
      : owner_(LT_LONG, given.shape()), count_(given.numel()) {
    copy(owner_, given);
    values_ = owner_.data<int64_t>();
    for (int64_t i = 0; i < count_; ++i) {
      const int64_t value = values_[i];
      const bool inside = value >= base && static_cast<uint64_t>(value - base) < uint64_t(limit);
      require(value == skipped || inside, name, " out of range: element ", i + base, " is ", value,
              ", not between ", base, " and ", limit - 1 + base);
      values_[i] = value == skipped ? -1 : value - base;
    }
  }

  int64_t size() const { return count_; }
  int64_t operator[](int64_t i) const { return values_[i]; }
  int64_t* begin() const { return values_; }
  int64_t* end() const { return values_ + count_; }

 private:
  Tensor owner_;
  int64_t count_;
  int64_t* values_;
};

}  // namespace lt::nn
