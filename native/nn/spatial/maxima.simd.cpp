// The search for each window's maximum. Neighbouring windows of a row take one lane each; those
// that the edge cuts short go one at a time. Both visit taps in the same order, so they agree.
#include "core/simd.h"
#include "nn/spatial/pooling.h"

namespace lt::spatial {
namespace {

using simd::Mask;
using simd::Vec;

constexpr int kAnyStride = 0;

// x86 shuffles are cheap only within blocks of this many lanes.
template <class T>
constexpr int kBlock = 16 / sizeof(T);

// At stride 2, which window of a run a lane holds: each block is filled half from the first vector
// of input, and half from the second.
template <class T>
constexpr int window_in_lane(int lane, int lanes) {
  const int block = std::min(kBlock<T>, lanes), half = block / 2;
  return lane / block * half + lane % half + (lane % block < half ? 0 : lanes / 2);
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

// Alternate lanes of two vectors, from their first or second halves.
template <int Half>
constexpr int interleaved(int lane, int lanes) {
  return Half * lanes / 2 + lane / 2 + lane % 2 * lanes;
}

template <int (*Pick)(int, int), class V, int... Lane>
LT_INLINE V shuffle(V a, V b, std::integer_sequence<int, Lane...>) {
  return __builtin_shufflevector(a, b, Pick(Lane, sizeof...(Lane))...);
}

// The windows along an axis that the edges do not cut.
struct Whole {
  Whole() = default;
  explicit Whole(const Regions::Axis& axis) {
    const auto is_whole = [&](const Span& span) { return span.count == axis.kernel; };
    const auto first = std::find_if(axis.spans.begin(), axis.spans.end(), is_whole);
    begin = first - axis.spans.begin();
    end = std::find_if_not(first, axis.spans.end(), is_whole) - axis.spans.begin();
  }

  // Calls `visit(i)` with the first window of each run of Lanes. The last run overlaps the one
  // before.
  template <int Lanes, class Visit>
  LT_INLINE void for_each_run(const Visit& visit) const {
    for (int64_t i = begin; i < end - Lanes; i += Lanes) visit(i);
    visit(end - Lanes);
  }

  int64_t begin = 0, end = 0;
};

template <class T, Rules kRules>
struct Search {
  static constexpr bool kNanWins = kRules == Rules::kPyTorch;
  static constexpr int64_t kBase = index_base(kRules);
  static constexpr T kLeast =
      kNanWins ? -std::numeric_limits<T>::infinity() : std::numeric_limits<T>::lowest();

  // One output row: its input plane, its two outer spans and its results.
  struct Row {
    const T* plane;
    const Span &z, &y;
    T* values;
    int64_t* indices;
  };

  // The index that a window keeps if no tap beats kLeast, counting from 0.
  LT_INLINE static int64_t unbeaten(const Regions& regions, const Row& row, const Span& x) {
    if (!kNanWins || !row.z.count || !row.y.count || !x.count) return -1;
    return (row.z.first * regions.input.axis[1] + row.y.first) * regions.input.axis[2] + x.first;
  }

  static void one_by_one(const Regions& regions, const Row& row, int64_t begin, int64_t end) {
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

  // The best so far of Lanes neighbouring windows. Places are those of the first window's taps.
  template <int Lanes, int Stride>
  struct Run {
    using V = Vec<T, Lanes>;
    using Places = Mask<V>;
    using Place = simd::Element<Places>;
    static constexpr auto kEachLane = std::make_integer_sequence<int, Lanes>{};

    LT_INLINE static Places places(int64_t place) { return Places{} + static_cast<Place>(place); }

    LT_INLINE V load(const T* first) const {
      V low = {}, high = {};
      if constexpr (Stride == kAnyStride) {
        for (int lane = 0; lane < Lanes; ++lane) high[lane] = first[lane * stride];
        return high;
      }
      std::memcpy(&low, first, sizeof low);
      if constexpr (Stride == 1) return low;
      std::memcpy(&high, first + Lanes - 1, sizeof high);
      return shuffle<tap_in_pair<T>>(low, high, kEachLane);
    }

    LT_INLINE void challenge(const T* first, Places place) { challenge(load(first), place); }

    LT_INLINE void challenge(V value, Places place) {
      const Places wins = kNanWins ? (value > best) | (value != value) : value > best;
      where = wins ? place : where;
      best = kNanWins ? (wins ? value : best) : simd::max(value, best);
    }

    LT_INLINE void store(T* values, int64_t* indices) {
      if constexpr (Stride == 2) {
        best = shuffle<lane_of_window<T>>(best, best, kEachLane);
        where = shuffle<lane_of_window<T>>(where, where, kEachLane);
      }
      std::memcpy(values, &best, sizeof best);
      Places shifts;
      for (int lane = 0; lane < Lanes; ++lane) shifts[lane] = lane * (Stride ? Stride : stride);
      where += (shifts & (where >= 0)) + static_cast<Place>(kBase);
      if constexpr (sizeof(Place) == sizeof(int64_t)) {
        std::memcpy(indices, &where, sizeof where);
      } else {
        // Widened by hand: GCC takes a conversion to twice the register's size through memory.
        const Places signs = kBase ? Places{} : where < 0;
        const Places low = shuffle<interleaved<0>>(where, signs, kEachLane);
        const Places high = shuffle<interleaved<1>>(where, signs, kEachLane);
        std::memcpy(indices, &low, sizeof low);
        std::memcpy(indices + Lanes / 2, &high, sizeof high);
      }
    }

    int64_t stride;
    Places where;
    V best = kLeast - V{};
  };

  struct Job {
    const Regions& regions;
    const T* input;
    T* values;
    int64_t* indices;
    Whole columns = {}, square_rows = {};
    // These search the whole columns of one row, and the whole columns of some planes' square_rows.
    void (*any_windows)(const Regions&, const Row&, Whole) = nullptr;
    void (*square_windows)(const Job&, int64_t begin, int64_t end) = nullptr;
  };

  template <int Lanes, int Stride>
  static void search_row(const Regions& regions, const Row& row, Whole columns) {
    const Regions::Axis& x = regions.axes[2];
    const int64_t kernel = x.kernel, dilation = x.dilation;
    columns.for_each_run<Lanes>([&](int64_t i) {
      using Windows = Run<Lanes, Stride>;
      const int64_t first = x.spans[i].first;
      Windows run{x.stride, Windows::places(unbeaten(regions, row, x.spans[i]))};
      regions.for_each_row(row.z, row.y, [&](int64_t start) {
        for (int64_t k = 0, at = start + first; k < kernel; ++k, at += dilation) {
          run.challenge(row.plane + at, Windows::places(at));
        }
      });
      run.store(row.values + i, row.indices + i);
    });
  }

  // Kernel x Kernel windows at stride 2 on images, which is what most networks have.
  template <int Lanes, int Kernel>
  static void search_squares(const Job& job, int64_t begin, int64_t end) {
    using Windows = Run<Lanes, 2>;
    const Regions& regions = job.regions;
    const Whole columns = job.columns, rows = job.square_rows;
    const int64_t width = regions.input.axis[2], pooled_width = regions.output.axis[2];
    const int64_t top = regions.axes[1].spans[rows.begin].first * width;
    const int64_t left = regions.axes[2].spans[0].origin;
    for (int64_t p = begin; p < end; ++p) {
      const T* const plane = job.input + p * regions.input.area;
      const int64_t done = p * regions.output.area + rows.begin * pooled_width;
      T* values = job.values + done;
      int64_t* indices = job.indices + done;
      for (int64_t y = rows.begin, start = top + left; y < rows.end; ++y, start += 2 * width) {
        columns.for_each_run<Lanes>([&](int64_t i) __attribute__((always_inline)) {
          const int64_t corner = start + 2 * i;
          const auto corners = Windows::places(corner);
          Windows run{2, kNanWins ? corners : Windows::places(-1)};
#pragma GCC unroll 9
          for (int k = 0; k < Kernel * Kernel; ++k) {
            const int64_t offset = k / Kernel * width + k % Kernel;
            run.challenge(plane + corner + offset, corners + Windows::places(offset));
          }
          run.store(values + i, indices + i);
        });
        values += pooled_width;
        indices += pooled_width;
      }
    }
  }

  // At stride 1, with an output as large as the input, a plane is one long row: lanes whose tap
  // lies beyond an edge are masked. They read the neighbouring planes, so those must exist.
  static void search_unstrided(const Job& job, int64_t begin, int64_t end) {
    constexpr int lanes = simd::kLanes<T>;
    using Windows = Run<lanes, kAnyStride>;
    using Places = typename Windows::Places;
    using Place = typename Windows::Place;
    using Unsigned = Vec<std::make_unsigned_t<Place>>;
    const auto &y = job.regions.axes[1], &x = job.regions.axes[2];
    const Place area = job.regions.input.area, width = job.regions.input.axis[2];
    const Place top = y.spans[0].origin, left = x.spans[0].origin, rows = y.kernel,
                columns = x.kernel;
    std::vector<Place> column_of(area);
    for (Place i = 0, at = 0; i < area; ++i, at = at + 1 < width ? at + 1 : 0) column_of[i] = at;
    for (int64_t first = begin * area; first < end * area; first += area) {
      for (Place next = 0; next < area; next += lanes) {
        const Place i = std::min(next, area - lanes);
        Windows run{0, Windows::places(-1)};
        const Places own_column = simd::load(&column_of[i]), own = simd::lane_numbers<Place>() + i;
        for (Place dy = top; dy < top + rows; ++dy) {
          for (Place dx = left; dx < left + columns; ++dx) {
            const Places place = own + (dy * width + dx);
            const auto inside = (Unsigned(own_column + dx) < Unsigned(Windows::places(width))) &
                                (Unsigned(place) < Unsigned(Windows::places(area)));
            const Vec<T> value =
                inside ? simd::load(job.input + first + i + dy * width + dx) : kLeast - Vec<T>{};
            if (kNanWins) run.where = inside & (run.where < 0) ? place : run.where;
            run.challenge(value, place);
          }
        }
        run.store(job.values + first + i, job.indices + first + i);
      }
    }
  }

  static bool is_unstrided(const Regions& regions) {
    const auto& [z, y, x] = regions.axes;
    return !z.kernel && regions.input.axis[0] == 1 && y.stride == 1 && x.stride == 1 &&
           y.dilation * x.dilation == 1 && regions.input.axis == regions.output.axis &&
           regions.input.area >= simd::kLanes<T> && regions.input.area <= INT32_MAX / 4 &&
           y.kernel < regions.input.axis[1] && x.kernel <= regions.input.axis[2];
  }

  // Takes the widest vectors that a row has enough whole windows for.
  template <int Lanes>
  static void choose(Job& job, Whole columns) {
    if constexpr (Lanes > 1) {
      if (columns.end - columns.begin < Lanes) return choose<Lanes / 2>(job, columns);
      const auto& [z, y, x] = job.regions.axes;
      job.columns = columns;
      job.any_windows = x.stride == 1   ? search_row<Lanes, 1>
                        : x.stride == 2 ? search_row<Lanes, 2>
                                        : search_row<Lanes, kAnyStride>;
      const bool square = !z.kernel && y.kernel == x.kernel && y.dilation * x.dilation == 1;
      if (!square || x.stride != 2 || y.stride != 2 || x.kernel < 2 || x.kernel > 3) return;
      job.square_rows = Whole(y);
      if (job.square_rows.begin == job.square_rows.end) return;
      job.square_windows = x.kernel == 2 ? search_squares<Lanes, 2> : search_squares<Lanes, 3>;
    }
  }

  static void search_planes(const Job& job, int64_t begin, int64_t end) {
    const Regions& regions = job.regions;
    const Whole whole = job.columns, square = job.square_rows;
    const int64_t columns = regions.output.axis[2], rows = regions.output.axis[1];
    if ((whole.end - whole.begin) * (square.end - square.begin) == regions.output.area) {
      return job.square_windows(job, begin, end);
    }
    for (int64_t p = begin, done = begin * regions.output.area; p < end; ++p) {
      if (job.square_windows) job.square_windows(job, p, p + 1);
      for (const Span& z : regions.axes[0].spans) {
        for (int64_t y = 0; y < rows; ++y, done += columns) {
          const Row row{job.input + p * regions.input.area, z, regions.axes[1].spans[y],
                        job.values + done, job.indices + done};
          if (whole.begin > 0) one_by_one(regions, row, 0, whole.begin);
          if (job.any_windows && (y < square.begin || y >= square.end)) {
            job.any_windows(regions, row, whole);
          }
          if (whole.end < columns) one_by_one(regions, row, whole.end, columns);
        }
      }
    }
  }

  static void run(const Tensor& output, const Tensor& indices, const Tensor& input,
                  const Regions& regions) {
    Job job{regions, input.data<T>(), output.data<T>(), indices.data<int64_t>()};
    // Lanes hold places in 32 bits.
    if (regions.axes[2].stride && regions.input.area <= std::numeric_limits<int32_t>::max()) {
      choose<simd::kLanes<T>>(job, Whole(regions.axes[2]));
    }
    parallel_for(regions.input.count, grain_for(regions.input.area + regions.output.area),
                 [&](int64_t begin, int64_t end) {
                   const int64_t first = std::max<int64_t>(begin, 1),
                                 last = std::min(end, regions.input.count - 1);
                   if (first >= last || !is_unstrided(regions))
                     return search_planes(job, begin, end);
                   if (begin < first) search_planes(job, begin, first);
                   search_unstrided(job, first, last);
                   if (last < end) search_planes(job, last, end);
                 });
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
