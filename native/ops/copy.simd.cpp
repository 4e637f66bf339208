// Filling, copying and converting.
#include "core/simd.h"

namespace lt::ops {
namespace {

// Moves elements of any type as plain words.
template <class Word, class Body, size_t N>
void move_words(const Body& body, const Tensor* const (&operands)[N]) {
  const Walk::Run run = [](const void* context, char* const* data, int64_t count) {
    (*static_cast<const Body*>(context))(count, reinterpret_cast<Word* const*>(data));
  };
  Walk{operands, N, Walk::kWriteAnyOrder, run, &body}.all(kGrain);
}

void fill(const Tensor& x, double value) {
  uint64_t bits = 0;
  with_any(x.type, [&](auto zero) {
    const auto element = convert<decltype(zero)>(value);
    std::memcpy(&bits, &element, sizeof element);
  });
  with_width(element_size(x.type), [&](auto word) {
    using Word = decltype(word);
    std::memcpy(&word, &bits, sizeof word);
    move_words<Word>([word](int64_t n, Word* const* data) { std::fill_n(data[0], n, Word{word}); },
                     {&x});
  });
}
LT_KERNEL(fill);

void copy(const Tensor& to, const Tensor& from) {
  require_same_count(to, from);
  if (to.type != from.type) {
    return with_any(to.type, [&](auto a) {
      with_any(from.type, [&](auto b) {
        using To = decltype(a);
        using From = decltype(b);
        map<To, From>(
            kGrain, [](From value) { return convert<To>(value); }, to, from);
      });
    });
  }
  const int64_t count = to.numel(), width = element_size(to.type);
  if (count == 0) return;
  if (to.is_contiguous() && from.is_contiguous() && (count < kGrain || may_overlap(to, from))) {
    std::memmove(to.bytes(), from.bytes(), count * width);
    return;
  }
  with_width(width, [&](auto word) {
    using Word = decltype(word);
    move_words<Word>(
        [](int64_t n, Word* const* data) { std::memmove(data[0], data[1], n * sizeof(Word)); },
        {&to, &from});
  });
}
LT_KERNEL(copy);

// Gives `out` the shape and the converted elements of `x`.
void assign(Tensor& out, const Tensor& x) {
  out.resize_as(x);
  ops::copy(out, x);
}
LT_KERNEL(assign);

void filled(Tensor& out, const Shape& sizes, double value) {
  out.resize(sizes);
  ops::fill(out, value);
}
LT_KERNEL(filled);

double half_to_number(int bits) { return Half{static_cast<uint16_t>(bits)}.to_float(); }
LT_KERNEL(half_to_number);

int number_to_half(double value) { return convert<Half>(value).bits; }
LT_KERNEL(number_to_half);

}  // namespace
}  // namespace lt::ops
