// Failures inside the library. They travel as exceptions as far as the kernel entry (kernel.h).
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>

namespace lt {

class Shape;
class Tensor;

// One part of a message. It is formatted only on failure, so a passing check costs a branch.
class Piece {
 public:
  Piece(const char* text) : kind_(Kind::Text), pointer_(text) {}
  Piece(const std::string& text) : Piece(text.c_str()) {}
  Piece(const Shape& shape) : kind_(Kind::Shape), pointer_(&shape) {}
  Piece(const Tensor& tensor) : kind_(Kind::Tensor), pointer_(&tensor) {}  // prints "[2 x 3]"
  Piece(double number) : kind_(Kind::Real), real_(number) {}
  template <class I, std::enable_if_t<std::is_integral_v<I>, int> = 0>
  Piece(I number) : kind_(Kind::Integer), integer_(static_cast<int64_t>(number)) {}

  std::string text() const;

 private:
  enum class Kind { Text, Shape, Tensor, Real, Integer } kind_;
  union {
    const void* pointer_;
    double real_;
    int64_t integer_;
  };
};

[[noreturn, gnu::cold]] void throw_error(std::initializer_list<Piece> pieces);

template <class... Pieces>
[[noreturn, gnu::always_inline]] inline void fail(const Pieces&... pieces) {
  throw_error({Piece(pieces)...});
}

template <class... Pieces>
[[gnu::always_inline]] inline void require(bool holds, const Pieces&... pieces) {
  if (__builtin_expect(!holds, 0)) fail(pieces...);
}

inline int64_t checked_product(int64_t a, int64_t b) {
  int64_t product;
  require(!__builtin_mul_overflow(a, b, &product), "size overflows 64 bits: ", a, " x ", b);
  return product;
}

inline int64_t checked_sum(int64_t a, int64_t b) {
  int64_t sum;
  require(!__builtin_add_overflow(a, b, &sum), "size overflows 64 bits: ", a, " + ", b);
  return sum;
}

}  // namespace lt
