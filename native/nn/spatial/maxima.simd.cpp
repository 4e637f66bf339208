// The search for each window's maximum. Neighbouring windows of a row take one lane each; those
// that the edge cuts short go one at a time. Both visit taps in the same order, so they agree.
#include "core/simd.h"
#include "nn/spatial/pooling.h"

namespace lt::spatial {
namespace {

using simd::Mask;
using simd::Vec;

constexpr int kAnyStride = 0, kAnyKernel = 0;

// x86 shuffles are cheap only within blocks of this many lanes.
template <class T>
constexpr int kBlock = 16 / sizeof(T);

// At stride 2, which window of a run a lane holds: each block is filled half from the first vector
// of input, and half from the second.
template <class T>
constexpr int window_in_lane(int lane, int lanes) {
  constexpr int half = kBlock<T> / 2;
  return lane / kBlock<T> * half + lane % half + (lane % kBlock<T> < half ? 0 : lanes / 2);
}

// Where that window's tap is in the two vectors. The second is read one element early, so that
// nothing past the last tap is touched.
template <class T>
constexpr int tap_in_pair(int lane, int lanes) {
  const int window = window_in_lane<T>(lane, lanes);
  return 2 * window + (window >= lanes / 2);
}

template <class T>
constexpr int lane_of_window(int window, int lanes) {
  int lane = 0;
  while (window_in_lane<T>(lane, lanes) != window) ++lane;
  return lane;
}

template <int (*Pick)(int, int), class V, int... Lane>
LT_INLINE V shuffle(V a, V b, std::integer_sequence<int, Lane...>) {
  return __builtin_shufflevector(a, b, Pick(Lane, sizeof...(Lane))...);
}

template <class T, Rules kRules>
struct Search {
  static constexpr bool kNanWins = kRules == Rules::kPyTorch;
  static constexpr int64_t kBase = index_base(kRules);
  static constexpr T kLeast =
      kNanWins ? -std::numeric_limits<T>::infinity() : std::numeric_limits<T>::lowest();

  // One output row: its input plane, its two outer spans and its results.
  struct Row {
    const T* plane;
    Span z, y;
    T* values;
    int64_t* indices;
  };

  // The index that a window keeps if no tap beats kLeast, counting from 0.
  LT_INLINE static int64_t unbeaten(const Regions& regions, const Row& row, const Span& x) {
    if (!kNanWins || !row.z.count || !row.y.count || !x.count) return -1;
    return (row.z.first * regions.input.axis[1] + row.y.first) * regions.input.axis[2] + x.first;
  }

  [[gnu::noinline]] static void one_by_one(const Regions& regions, const Row& row, int64_t begin,
                                           int64_t end) {
    const Regions::Axis& axis = regions.axes[2];
    for (int64_t i = begin; i < end; ++i) {
      const Span x = axis.spans[i];
      T best = kLeast;
      int64_t where = unbeaten(regions, row, x);
      regions.for_each_row(row.z, row.y, [&](int64_t start) {
        for (int64_t k = 0, at = start + x.first; k < x.count; ++k, at += axis.dilation) {
          const T value = row.plane[at];
          // A mask, since a branch on the data is mispredicted.
          where ^= (where ^ at) & -int64_t{(value > best) || (kNanWins && value != value)};
          best = kNanWins && value != value ? value : simd::max(value, best);
        }
      });
      row.values[i] = best;
      row.indices[i] = where + kBase;
    }
  }

  template <int Lanes, int Stride>
  LT_INLINE static Vec<T, Lanes> load_taps(const T* first, int64_t stride) {
    Vec<T, Lanes> low, high;
    if constexpr (Stride == kAnyStride) {
      for (int lane = 0; lane < Lanes; ++lane) high[lane] = first[lane * stride];
      return high;
    }
    std::memcpy(&low, first, sizeof low);
    if constexpr (Stride == 1) return low;
    std::memcpy(&high, first + Lanes - 1, sizeof high);
    return shuffle<tap_in_pair<T>>(low, high, std::make_integer_sequence<int, Lanes>{});
  }

  // Windows i to i + Lanes, all whole along the row, of which the first starts at column `first`.
  // A fixed Kernel means that many adjacent rows and columns.
  template <int Lanes, int Stride, int Kernel>
  LT_INLINE static void side_by_side(const Regions& regions, const Row& row, int64_t i,
                                     int64_t first, int64_t width) {
    using V = Vec<T, Lanes>;
    using Place = simd::Element<Mask<V>>;
    const Regions::Axis& axis = regions.axes[2];
    const int64_t stride = Stride == kAnyStride ? axis.stride : Stride;
    V best = kLeast - V{};
    Mask<V> where = Mask<V>{} + static_cast<Place>(unbeaten(regions, row, {0, first, 1, 1}));
    const auto challenge = [&](int64_t at, Mask<V> place) {
      const V value = load_taps<Lanes, Stride>(row.plane + at, stride);
      const Mask<V> wins = kNanWins ? (value > best) | (value != value) : value > best;
      where = wins ? place : where;
      best = kNanWins ? (wins ? value : best) : simd::max(value, best);
    };
    if constexpr (Kernel == kAnyKernel) {
      regions.for_each_row(row.z, row.y, [&](int64_t start) {
        for (int64_t k = 0, at = start + first; k < axis.kernel; ++k, at += axis.dilation) {
          challenge(at, Mask<V>{} + static_cast<Place>(at));
        }
      });
    } else {
      const int64_t corner = row.y.first * width + first;
      const Mask<V> corners = Mask<V>{} + static_cast<Place>(corner);
#pragma GCC unroll 9
      for (int k = 0; k < Kernel * Kernel; ++k) {
        const int64_t offset = k / Kernel * width + k % Kernel;
        challenge(corner + offset, corners + static_cast<Place>(offset));
      }
    }
    if constexpr (Stride == 2) {
      constexpr auto lanes = std::make_integer_sequence<int, Lanes>{};
      best = shuffle<lane_of_window<T>>(best, best, lanes);
      where = shuffle<lane_of_window<T>>(where, where, lanes);
    }
    Mask<V> shifts;
    for (int lane = 0; lane < Lanes; ++lane) shifts[lane] = lane * stride + kBase;
    where = where < 0 ? where + static_cast<Place>(kBase) : where + shifts;
    const auto wide = __builtin_convertvector(where, Vec<int64_t, Lanes>);
    std::memcpy(row.values + i, &best, sizeof best);
    std::memcpy(row.indices + i, &wide, sizeof wide);
  }

  struct Job {
    const Regions& regions;
    const T* input;
    T* values;
    int64_t* indices;
    int64_t whole_begin, whole_end;  // the windows of a row that the edges do not cut
  };

  // Planes [begin, end). With one lane, every window goes alone.
  template <int Lanes, int Stride, int Kernel>
  static void search(const Job& shared, int64_t begin, int64_t end) {
    const Job job = shared;
    const Regions& regions = job.regions;
    const int64_t columns = regions.output.axis[2], width = regions.input.axis[2];
    const int64_t stride = regions.axes[2].stride, origin = regions.axes[2].spans[0].origin;
    for (int64_t p = begin, done = begin * regions.output.area; p < end; ++p) {
      const T* const plane = job.input + p * regions.input.area;
      for (const Span& z : regions.axes[0].spans) {
        for (const Span& y : regions.axes[1].spans) {
          const auto row = [&] { return Row{plane, z, y, job.values + done, job.indices + done}; };
          if constexpr (Lanes == 1) {
            one_by_one(regions, row(), 0, columns);
          } else {
            if (job.whole_begin > 0) one_by_one(regions, row(), 0, job.whole_begin);
            for (int64_t next = job.whole_begin; next < job.whole_end; next += Lanes) {
              const int64_t i = std::min(next, job.whole_end - Lanes);  // the last run overlaps
              const int64_t first = origin + i * stride;
              if (Kernel != kAnyKernel && y.count == Kernel) {
                side_by_side<Lanes, Stride, Kernel>(regions, row(), i, first, width);
              } else {
                side_by_side<Lanes, Stride, kAnyKernel>(regions, row(), i, first, width);
              }
            }
            if (job.whole_end < columns) one_by_one(regions, row(), job.whole_end, columns);
          }
          done += columns;
        }
      }
    }
  }

  // The widest search that a row has enough whole windows for.
  template <int Lanes>
  static auto choose(const Regions& regions, int64_t whole) {
    if constexpr (Lanes < kBlock<T>) {
      return search<1, kAnyStride, kAnyKernel>;
    } else {
      if (whole < Lanes) return choose<Lanes / 2>(regions, whole);
      const auto& [z, y, x] = regions.axes;
      if (x.stride == 1) return search<Lanes, 1, kAnyKernel>;
      if (x.stride != 2) return search<Lanes, kAnyStride, kAnyKernel>;
      const bool square = !z.kernel && y.kernel == x.kernel && y.dilation * x.dilation == 1;
      if (square && x.kernel == 2) return search<Lanes, 2, 2>;
      if (square && x.kernel == 3) return search<Lanes, 2, 3>;
      return search<Lanes, 2, kAnyKernel>;
    }
  }

  static void run(const Tensor& output, const Tensor& indices, const Tensor& input,
                  const Regions& regions) {
    Job job{regions, input.data<T>(), output.data<T>(), indices.data<int64_t>(), 0, 0};
    const Regions::Axis& x = regions.axes[2];
    // Lanes hold places in 32 bits.
    if (x.stride && regions.input.area <= std::numeric_limits<int32_t>::max()) {
      const auto is_whole = [&](const Span& span) { return span.count == x.kernel; };
      const auto first = std::find_if(x.spans.begin(), x.spans.end(), is_whole);
      job.whole_begin = first - x.spans.begin();
      job.whole_end = std::find_if_not(first, x.spans.end(), is_whole) - x.spans.begin();
    }
    const auto chosen = choose<simd::kLanes<T>>(regions, job.whole_end - job.whole_begin);
    parallel_for(regions.input.count, grain_for(regions.input.area + regions.output.area),
                 [&](int64_t begin, int64_t end) { chosen(job, begin, end); });
  }
};

void find_maxima(const Tensor& output, const Tensor& indices, const Tensor& input, void* regions,
                 bool pytorch_rules) {
  with_float(input.type, [&](auto zero) {
    using T = decltype(zero);
    const auto run =
        pytorch_rules ? Search<T, Rules::kPyTorch>::run : Search<T, Rules::kTorch7>::run;
    run(output, indices, input, *static_cast<const Regions*>(regions));
  });
}
LT_KERNEL(find_maxima);

}  // namespace
}  // namespace lt::spatial
