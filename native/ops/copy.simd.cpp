// Filling, copying and converting.
#include "core/tile.h"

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

void fill(Tensor& x, double value) {
  uint64_t bits = 0;
  with_any(x.type, [&](auto zero) {
    const auto element = convert<decltype(zero)>(value);
    std::memcpy(&bits, &element, sizeof element);
  });
  if (x.type == LT_FLOAT || x.type == LT_DOUBLE) {
    // Unlike the plain loop, a map streams a result that is too large for the cache.
    return with_float(x.type, [&](auto zero) {
      simd::map<decltype(zero)>(
          kGrain, [v = simd::broadcast(convert<decltype(zero)>(value))] { return v; }, x);
    });
  }
  with_width(element_size(x.type), [&](auto word) {
    using Word = decltype(word);
    std::memcpy(&word, &bits, sizeof word);
    move_words<Word>([word](int64_t n, Word* const* data) { std::fill_n(data[0], n, Word{word}); },
                     {&x});
  });
}
LT_KERNEL(fill);

// to[r][c] = from[c][r] for a band of rows of `to`, in squares that use whole cache lines of both.
template <class T>
void transpose_rows(T* to, int64_t to_pitch, const T* from, int64_t from_pitch, int64_t rows,
                    int64_t columns) {
  constexpr int lanes = simd::kLanes<T>, line = 64 / sizeof(T);
  for (int64_t left = 0; left < columns; left += line) {
    for (int64_t r = 0; r < rows; r += lanes) {
      for (int64_t c = left; c < std::min(columns, left + line); c += lanes) {
        simd::transpose_block(to + r * to_pitch + c, to_pitch, from + c * from_pitch + r,
                              from_pitch, columns - c, rows - r);
      }
    }
  }
}

// Copies between tensors of one shape that are contiguous along different dimensions.
// Returns false, having done nothing, for any others.
bool copy_transposed(const Tensor& to, const Tensor& from) {
  constexpr int64_t kShortest = 4, kBandRows = 128;
  const auto dense_dim = [](const Tensor& x) {
    int d = x.dim() - 1;
    while (d >= 0 && (x.stride[d] != 1 || x.size[d] < kShortest)) --d;
    return d;
  };
  const int across = dense_dim(to), down = dense_dim(from), width = element_size(to.type);
  if (across < 0 || down < 0 || across == down || width < 4 || !to.has_shape_of(from) ||
      may_overlap(to, from) || may_self_overlap(to)) {
    return false;
  }
  const int64_t rows = to.size[down], columns = to.size[across];
  const int64_t bands = simd::parts_of(rows, kBandRows), planes = to.numel() / (rows * columns);
  const auto copy_bands = [&](auto zero, int64_t begin, int64_t end) {
    using T = decltype(zero);  // only moved, so it can stand for an integer of its width
    for (int64_t task = begin; task < end; ++task) {
      const int64_t top = task % bands * kBandRows;
      T* target = reinterpret_cast<T*>(to.bytes()) + top * to.stride[down];
      const T* source = reinterpret_cast<const T*>(from.bytes()) + top;
      int64_t plane = task / bands;
      for (int d = to.dim() - 1; d >= 0; --d) {
        if (d == across || d == down) continue;
        target += plane % to.size[d] * to.stride[d];
        source += plane % to.size[d] * from.stride[d];
        plane /= to.size[d];
      }
      transpose_rows(target, to.stride[down], source, from.stride[across],
                     std::min(kBandRows, rows - top), columns);
    }
  };
  parallel_for(planes * bands, grain_for(std::min(rows, kBandRows) * columns),
               [&](int64_t begin, int64_t end) {
                 width == 4 ? copy_bands(float{}, begin, end) : copy_bands(double{}, begin, end);
               });
  return true;
}

void copy(Tensor& to, const Tensor& from) {
  require_same_count(to, from);
  if (to.type != from.type) {
    return with_any(to.type, [&](auto a) {
      with_any(from.type, [&](auto b) {
        using To = decltype(a);
        using From = decltype(b);
        map<To, From>(kGrain, [](From value) { return convert<To>(value); }, to, from);
      });
    });
  }
  const int64_t count = to.numel(), width = element_size(to.type);
  if (count == 0) return;
  if (to.is_contiguous() && from.is_contiguous() && (count < kGrain / 8 || may_overlap(to, from))) {
    std::memmove(to.bytes(), from.bytes(), count * width);
    return;
  }
  if (count >= 64 && copy_transposed(to, from)) return;
  with_width(width, [&](auto word) {
    using Word = decltype(word);
    move_words<Word>(
        [](int64_t n, Word* const* data) { std::memmove(data[0], data[1], n * sizeof(Word)); },
        {&to, &from});
  });
}
LT_KERNEL(copy);

// Copies a tensor that will not be read for a long time straight to memory, which is twice as quick
// and spares the cache. Returns false, having done nothing, unless both are large, dense, alike and
// on the host.
bool copy_past_cache([[maybe_unused]] void* target, [[maybe_unused]] void* source) {
#ifdef __AVX2__
  const Tensor &to = *static_cast<const Tensor*>(target),
               &from = *static_cast<const Tensor*>(source);
  const int64_t count = to.numel();
  if (count < kGrain / 2 || count != from.numel() || to.storage->device > 0 ||
      from.storage->device > 0 || !to.is_contiguous() || !from.is_contiguous() ||
      may_overlap(to, from) || reinterpret_cast<uintptr_t>(to.bytes()) % sizeof(double)) {
    return false;
  }
  with_float(to.type, [&](auto zero) {
    using T = decltype(zero);
    const auto move = [](int64_t n, T* a, const T* b)
                          LT_LAMBDA { simd::map_run(n, [](auto v) { return v; }, a, b); };
    T *const a = to.data<T>(), *const b = from.data<T>();
    parallel_parts(count, part_count(count, kGrain / 2), [&](int64_t begin, int64_t end) {
      stream_run(move, end - begin, a + begin, b + begin);
    });
  });
  return true;
#else
  return false;
#endif
}
LT_KERNEL(copy_past_cache);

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
