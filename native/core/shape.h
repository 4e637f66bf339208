// A list of sizes or strides. Lua and Python pass one as an int64 array that starts with its
// length.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "core/error.h"

namespace lt {

constexpr int kMaxDims = 64;

class Shape {
 public:
  Shape() = default;
  Shape(const int64_t* values, int64_t count) {
    for (int64_t d = 0; d < count; ++d) push_back(values[d]);
  }
  Shape(std::initializer_list<int64_t> values) : Shape(values.begin(), values.size()) {}
  Shape(const Shape& other) { *this = other; }
  Shape& operator=(const Shape& other) {
    count_ = other.count_;
    for (int d = 0; d < count_; ++d) values_[d] = other.values_[d];
    return *this;
  }

  int dim() const { return static_cast<int>(count_); }
  int64_t& operator[](int d) { return values_[d]; }
  int64_t operator[](int d) const { return values_[d]; }
  const int64_t* begin() const { return values_; }
  const int64_t* end() const { return values_ + count_; }

  void push_back(int64_t value) { insert(dim(), value); }
  void insert(int at, int64_t value) {
    require(count_ < kMaxDims, "a tensor has at most ", kMaxDims, " dimensions");
    for (int d = dim(); d > at; --d) values_[d] = values_[d - 1];
    values_[at] = value;
    ++count_;
  }
  void erase(int at) {
    --count_;
    for (int d = at; d < count_; ++d) values_[d] = values_[d + 1];
  }
  // A copy in which entry `d` is `value`.
  Shape with(int d, int64_t value) const {
    Shape changed = *this;
    changed[d] = value;
    return changed;
  }

  bool operator==(const Shape& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  int64_t count_ = 0;
  int64_t values_[kMaxDims];
};

}  // namespace lt
