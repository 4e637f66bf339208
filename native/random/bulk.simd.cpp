// The distributions that fill large tensors in training: uniform, Bernoulli and normal.
#include "core/simd_math.h"
#include "random/distributions.h"

namespace lt::random {
namespace {

using namespace simd;

// to[i] = f(the next word), a block of the generator's state at a time.
template <class T, class F>
void draw_words(Generator& g, T* __restrict to, int64_t count, F f) {
  while (count > 0) {
    if (g.position >= Generator::kWords) g.twist();
    const int first = std::min(g.position, Generator::kWords - 1);
    const int n = static_cast<int>(std::min<int64_t>(count, Generator::kWords - first));
    const uint32_t* words = g.state + first;
    for (int i = 0; i < n; ++i) to[i] = f(Generator::temper(words[i]));
    g.position = first + n;
    to += n;
    count -= n;
  }
}

// word / 2^32, through a signed conversion, which vectorises.
LT_INLINE double unit_interval(uint32_t word) {
  return static_cast<int32_t>(word ^ 0x80000000u) * 0x1p-32 + 0.5;
}

void uniform(Tensor& out, Generator& g, double low, double high) {
  with_float(out.type, [&](auto zero) {
    using T = decltype(zero);
    const double from = T(low), range = double{T(high)} - from;
    const auto value = [=](uint32_t word) { return T(unit_interval(word) * range + from); };
    write_in_order<T>([&](int64_t n, T* to) { draw_words(g, to, n, value); }, out);
  });
}
LT_KERNEL(uniform);

void bernoulli(Tensor& out, Generator& g, double p) {
  require_probability(p);
  const auto limit = static_cast<uint32_t>(std::min(p * 0x1p32, 0x1p32 - 1));
  with_numeric(out.type, [&](auto zero) {
    using T = decltype(zero);
    const auto value = [=](uint32_t word) { return T(word <= limit); };
    write_in_order<T>([&](int64_t n, T* to) { draw_words(g, to, n, value); }, out);
  });
}
LT_KERNEL(bernoulli);

// The cosine and sine of `turns` whole turns, within 1e-11: ample for a result in float.
LT_INLINE void cos_sin(Vec<double> turns, Vec<double>& cosine, Vec<double>& sine) {
  using V = Vec<double>;
  const V shifted = turns * 4 + Format<double>::rounder;
  const Mask<V> quadrant = (Mask<V>)shifted;
  const V x = (turns - (shifted - Format<double>::rounder) * 0.25) * kTwoPi, z = -x * x;
  const auto even = [](auto k) {
    constexpr double inverse = 1 / factorial(2 * decltype(k)::value);
    return inverse;
  };
  const auto odd = [](auto k) {
    constexpr double inverse = 1 / factorial(2 * decltype(k)::value + 1);
    return inverse;
  };
  const V c = polynomial<0, 6>(z, even), s = x * polynomial<0, 6>(z, odd);
  const Mask<V> swapped = (quadrant & 1) != 0;
  cosine = (V)((Mask<V>)(swapped ? s : c) ^ ((quadrant + 1) & 2) << 62);
  sine = (V)((Mask<V>)(swapped ? c : s) ^ (quadrant & 2) << 62);
}

// Turns each pair of words into a pair of deviates.
void transform_pairs(float* to, const uint32_t* words, int64_t pairs, double mean,
                     double deviation) {
  constexpr int kChunk = 128;
  double first[kChunk] = {}, second[kChunk] = {};
  for (; pairs > 0; pairs -= kChunk, to += 2 * kChunk, words += 2 * kChunk) {
    const int n = static_cast<int>(std::min<int64_t>(pairs, kChunk));
    for (int i = 0; i < n; ++i) {
      first[i] = unit_interval(words[2 * i]);
      second[i] = unit_interval(words[2 * i + 1]);
    }
    for (int i = 0; i < n; i += kLanes<double>) {
      store(second + i, simd::sqrt(-2 * simd::log(1 - load(second + i))));
    }
    for (int i = 0; i < n; i += kLanes<double>) {
      Vec<double> cosine, sine;
      cos_sin(load(first + i), cosine, sine);
      store(first + i, load(second + i) * cosine * deviation + mean);
      store(second + i, load(second + i) * sine * deviation + mean);
    }
    for (int i = 0; i < n; ++i) {
      to[2 * i] = static_cast<float>(first[i]);
      to[2 * i + 1] = static_cast<float>(second[i]);
    }
  }
}

// Doubles use the C library, to have Torch7's very bits.
void transform_pairs(double* to, const uint32_t* words, int64_t pairs, double mean,
                     double deviation) {
  for (int64_t i = 0; i < 2 * pairs; i += 2) {
    const double radius = std::sqrt(-2 * std::log(1 - unit_interval(words[i + 1])));
    const double angle = kTwoPi * unit_interval(words[i]);
    to[i] = radius * std::cos(angle) * deviation + mean;
    to[i + 1] = radius * std::sin(angle) * deviation + mean;
  }
}

// The words are drawn in order on one thread, and transformed on all.
template <class T>
void draw_normals(Generator& g, T* to, int64_t count, double mean, double deviation) {
  constexpr int64_t kBatchPairs = 32768;
  int64_t done = 0;
  if (g.has_spare) to[done++] = normal(g, mean, deviation);
  const Scratch<uint32_t> words(std::min(count, 2 * kBatchPairs));
  while (count - done >= 2) {
    const int64_t pairs = std::min((count - done) / 2, kBatchPairs);
    draw_words(g, words.data(), 2 * pairs, [](uint32_t word) { return word; });
    parallel_for(pairs, kGrain / 32, [&](int64_t begin, int64_t end) {
      transform_pairs(to + done + 2 * begin, words.data() + 2 * begin, end - begin, mean,
                      deviation);
    });
    done += 2 * pairs;
  }
  if (done < count) to[done] = normal(g, mean, deviation);
}

void normal_fill(Tensor& out, Generator& g, double mean, double deviation) {
  require_deviation(deviation);
  with_float(out.type, [&](auto zero) {
    using T = decltype(zero);
    write_in_order<T>([&](int64_t n, T* to) { draw_normals(g, to, n, T(mean), T(deviation)); },
                      out);
  });
}
LT_KERNEL_NAMED("normal", normal_fill);

// PyTorch's normal floats, for whole blocks of 16: see ops/pytorch/random.cpp.
void normal_float_blocks(Generator& g, void* data, int64_t count, double mean, double deviation) {
  constexpr int kHalf = 8, lanes = kLanes<double>;
  float* values = static_cast<float*>(data);
  draw_words(g, values, count,
             [](uint32_t word) { return static_cast<int32_t>(word & 0xffffff) * 0x1p-24f; });
  parallel_for(count / (2 * kHalf), grain_for(16 * kHalf), [&](int64_t begin, int64_t end) {
    const auto put = [&](float* to, Vec<double> deviates) {
      const auto floats = __builtin_convertvector(deviates * deviation + mean, Vec<float, lanes>);
      std::memcpy(to, &floats, sizeof floats);
    };
    for (float* block = values + 2 * kHalf * begin; block < values + 2 * kHalf * end;
         block += 2 * kHalf) {
      for (float* first = block; first < block + kHalf; first += lanes) {
        const Vec<double> radius = simd::sqrt(-2 * simd::log(1 - load_as<double>(first)));
        Vec<double> cosine, sine;
        Vec<float, lanes> turns;
        std::memcpy(&turns, first + kHalf, sizeof turns);
        // The angle is rounded to a float, as PyTorch's is.
        cos_sin(__builtin_convertvector(turns * float(kTwoPi), Vec<double>) * (1 / kTwoPi), cosine,
                sine);
        put(first, radius * cosine);
        put(first + kHalf, radius * sine);
      }
    }
  });
}
LT_KERNEL(normal_float_blocks);

void rand(Tensor& out, Generator& g, const Shape& sizes) {
  out.resize(sizes);
  uniform(out, g, 0, 1);
}
LT_KERNEL(rand);

void randn(Tensor& out, Generator& g, const Shape& sizes) {
  out.resize(sizes);
  normal_fill(out, g, 0, 1);
}
LT_KERNEL(randn);

}  // namespace
}  // namespace lt::random
