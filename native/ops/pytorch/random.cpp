// Random fills that use a generator's words as PyTorch does, so that a seed gives its numbers.
#include "core/kernel.h"
#include "core/loop.h"
#include "random/distributions.h"

namespace lt::random {
namespace {

uint64_t two_words(Generator& g) {
  const uint64_t high = g.next();
  return high << 32 | g.next();
}

// In [0, 1), from as many random bits as the type has digits.
template <class T>
T fraction(Generator& g) {
  if constexpr (std::is_same_v<T, float>) return (g.next() & 0xffffff) * 0x1p-24f;
  return static_cast<T>((two_words(g) & 0x1fffffffffffff) * 0x1p-53);
}

template <class T, class Draw>
void fill_in_order(const Tensor& out, Draw draw) {
  write_in_order<T>([&](int64_t n, T* to) { std::generate_n(to, n, draw); }, out);
}

void half_open_uniform(Tensor& out, Generator& g, double low, double high) {
  with_float(out.type, [&](auto zero) {
    using T = decltype(zero);
    fill_in_order<T>(out, [&g, from = T(low), to = T(high)] {
      const T value = static_cast<T>(double{fraction<T>(g)} * (to - from) + from);
      return value == to ? from : value;
    });
  });
}
LT_KERNEL(half_open_uniform);

double one_deviate(Generator& g) {
  g.has_spare = !g.has_spare;
  if (!g.has_spare) return g.spare_radius * std::sin(kTwoPi * g.spare_angle);
  g.spare_angle = fraction<double>(g);
  g.spare_radius = std::sqrt(-2 * std::log1p(-fraction<double>(g)));
  return g.spare_radius * std::cos(kTwoPi * g.spare_angle);
}

// In each block, the first half gives the radii of Box and Muller's transform, the second angles.
constexpr int64_t kBlock = 16;

void draw_blocks(Generator& g, float* data, int64_t count, float mean, float deviation) {
  static const auto kernel =
      tuned<void(Generator&, void*, int64_t, double, double)>("normal_float_blocks");
  kernel(g, data, count, mean, deviation);
}

void draw_blocks(Generator& g, double* data, int64_t count, double mean, double deviation) {
  std::generate_n(data, count, [&] { return fraction<double>(g); });
  parallel_for(count / kBlock, grain_for(32 * kBlock), [&](int64_t begin, int64_t end) {
    for (double* block = data + begin * kBlock; block < data + end * kBlock; block += kBlock) {
      for (double *a = block, *b = block + kBlock / 2; b < block + kBlock; ++a, ++b) {
        const double radius = std::sqrt(-2 * std::log(1 - *a)), angle = kTwoPi * *b;
        *a = radius * std::cos(angle) * deviation + mean;
        *b = radius * std::sin(angle) * deviation + mean;
      }
    }
  });
}

void blocked_normal(Tensor& out, Generator& g, double mean, double deviation) {
  with_float(out.type, [&](auto zero) {
    using T = decltype(zero);
    const int64_t count = out.numel();
    if (count < kBlock || !out.is_contiguous()) {
      return fill_in_order<T>(out, [&] { return T(one_deviate(g) * deviation + mean); });
    }
    T* data = out.data<T>();
    draw_blocks(g, data, count, mean, deviation);
    if (count % kBlock) draw_blocks(g, data + count - kBlock, kBlock, mean, deviation);
  });
}
LT_KERNEL(blocked_normal);

// `count` is read as unsigned, and 0 stands for 2^64. A `wide` draw takes two words.
void wide_integers(Tensor& out, Generator& g, int64_t low, int64_t count, bool wide) {
  const auto range = static_cast<uint64_t>(count);
  fill_in_order<int64_t>(out, [&] {
    const uint64_t bits = wide ? two_words(g) : g.next();
    return static_cast<int64_t>((range ? bits % range : bits) + low);
  });
}
LT_KERNEL(wide_integers);

}  // namespace
}  // namespace lt::random
