// 3x3 convolution by Winograd's method, with a quarter of the multiplications: at each of a tile's
// 36 points, the convolution is a matrix product over channels. Weights are transformed on every
// call, since scripts change them in place.
//
// Each pass has two schedules. Where the transformed weights stay in the cache, threads share out
// blocks of tiles. In a deep layer they do not, so threads share out the weights, and transform a
// few at a time, just before their use.
//
// It serves floats only: its rounding error is some ten times that of direct convolution.
#include <atomic>

#include "nn/convolution/winograd_guard.h"

namespace lt::simd {
namespace {

// A deep layer's tiles and channels are taken this many at a time.
constexpr int64_t kDeepTiles = 128;
template <class T>
constexpr int64_t kChunk = 2 * kTileWidth<T>;

// Calls body(first tap) for the squares that cover a kernel's nine taps. The last may overlap.
template <class T, class Body>
LT_INLINE void for_tap_squares(Body body) {
  constexpr int lanes = kLanes<T>, last = std::max(0, 9 - lanes);
  unrolled<(9 + lanes - 1) / lanes>([&](int i)
                                        LT_LAMBDA { body(i * lanes < last ? i * lanes : last); });
}

template <class T, int Rows, int Vectors>
[[gnu::noinline]] void multiply_tile(T* c, int64_t c_row, const T* a, int64_t a_row, int64_t a_step,
                                     const T* b, int64_t b_step, int64_t depth, bool add) {
  Tile<T, Rows, Vectors> tile;
  tile.accumulate(
      depth, [&](int r, int64_t k) { return a[r * a_row + k * a_step]; },
      [&](int v, int64_t k) { return load(b + k * b_step + v * kLanes<T>); });
  if (add)
    tile.each([&](int r, int v, Vec<T>& sum)
                  LT_LAMBDA { sum += load(c + r * c_row + v * kLanes<T>); });
  tile.each([&](int r, int v, Vec<T> sum) LT_LAMBDA { store(c + r * c_row + v * kLanes<T>, sum); });
}

// c[r][j] = (or +=) the sum over k of a[r * a_row + k * a_step] * b[k * b_step + j], for up to a
// tile's width of columns j.
template <class T>
void multiply_panel(T* c, int64_t c_row, const T* a, int64_t a_row, int64_t a_step, const T* b,
                    int64_t b_step, int64_t rows, int64_t columns, int64_t depth, bool add) {
  with_constant<kTileVectors>(parts_of(columns, kLanes<T>), [&](auto vectors) {
    for_tile_rows<kTileRows>(rows, [&](int64_t r, auto height) {
      multiply_tile<T, decltype(height)::value, decltype(vectors)::value>(
          c + r * c_row, c_row, a + r * a_row, a_row, a_step, b, b_step, depth, add);
    });
  });
}

// Each schedule returns false if direct convolution must do the work after all.
template <class T>
class Correlation {
 public:
  explicit Correlation(const CorrelationView& view)
      : view_(view),
        job_(view.job),
        in_(view.in),
        out_(view.out),
        backward_(view.backward),
        panels_(parts_of(out_.channels, kWidth)) {}

  bool by_tiles(int64_t most_tiles) const {
    const PointSets<T> weights(in_.channels, kWidth, panels_);
    parallel_for(in_.channels, grain_for(panels_ * 4096), [&](int64_t begin, int64_t end) {
      for (int64_t p = 0; p < panels_; ++p) {
        const Points<T> panel = weights[p];
        weights_to_points({panel.at(0, begin), panel.row_pitch, panel.point_pitch}, begin,
                          end - begin, p * kWidth);
      }
    });
    if (has_sparse_weights()) return false;
    const FieldPeaks peaks(job_.batch, out_, 1);
    const Tiling tiling(job_.batch, out_.height, out_.width, most_tiles, thread_count());
    parallel_for(tiling.blocks, 1, [&](int64_t begin, int64_t end) {
      const PointSets<T> seen(tiling.block_tiles(), in_.channels);
      const PointSets<T> products(tiling.block_tiles(), kWidth);
      const Scratch<T> pixels(tiling.patch_pixels() * kLanes<T>);
      for (int64_t block = begin; block < end; ++block) {
        inputs_to_points(seen, in_, tiling, block, pixels.data(), peaks, 0);
        const int64_t tiles = tiling.tiles_in(block);
        for (int64_t p = 0; p < panels_; ++p) {
          const Images<T> out = out_.part(p * kWidth, kWidth);
          multiply(products, seen, weights[p], tiles, out.channels, in_.channels, false);
          points_to_block(out, tiling, block, products, bias(p * kWidth), pixels.data());
        }
      }
    });
    return mend_outputs(view_, peaks);
  }

  bool by_weights() const {
    constexpr int64_t chunk = kChunk<T>;
    const Tiling tiling(job_.batch, out_.height, out_.width, kDeepTiles, 1);
    const int64_t chunks = parts_of(in_.channels, chunk);
    const FieldPeaks peaks(job_.batch, out_, chunks);
    const PointSets<T> seen(tiling.block_tiles(), chunk, chunks);
    for (int64_t block = 0; block < tiling.blocks; ++block) {
      parallel_for(chunks, 1, [&](int64_t begin, int64_t end) {
        const Scratch<T> pixels(tiling.patch_pixels() * kLanes<T>);
        for (int64_t i = begin; i < end; ++i) {
          inputs_to_points(seen[i], in_.part(i * chunk, chunk), tiling, block, pixels.data(), peaks,
                           i);
        }
      });
      parallel_for(panels_, 1, [&](int64_t begin, int64_t end) {
        const PointSets<T> weights(chunk, kWidth), products(tiling.block_tiles(), kWidth);
        const Scratch<T> pixels(tiling.patch_pixels() * kLanes<T>);
        for (int64_t p = begin; p < end; ++p) {
          const Images<T> out = out_.part(p * kWidth, kWidth);
          for (int64_t i = 0; i < chunks; ++i) {
            const int64_t depth = std::min(chunk, in_.channels - i * chunk);
            weights_to_points(weights, i * chunk, depth, p * kWidth);
            multiply(products, seen[i], weights, tiling.tiles_in(block), out.channels, depth,
                     i > 0);
          }
          points_to_block(out, tiling, block, products, bias(p * kWidth), pixels.data());
        }
      });
      if (block == 0 && has_sparse_weights()) return false;
    }
    return mend_outputs(view_, peaks);
  }

 private:
  static constexpr int64_t kWidth = kTileWidth<T>;

  // Masked, pruned or identity kernels see less than their field, so the peaks do not guard them.
  // The odd zero among millions of dense weights is chance.
  bool has_sparse_weights() const { return gapped_kernels_ > in_.channels * out_.channels / 2048; }

  void inputs_to_points(const Points<T>& points, const Images<T>& in, const Tiling& tiling,
                        int64_t block, T* pixels, const FieldPeaks& peaks, int64_t set) const {
    tiling.for_patches(block, [&](const Patch& patch, int64_t first) {
      Peak window[(4 * kTallestPatch + 2) * kPeakPitch];
      patch_to_points<InputsToPoints>(points, first, in, patch, view_.top, view_.left, pixels,
                                      window);
      peaks.note(set, patch, window);
    });
  }

  const T* bias(int64_t first) const {
    return job_.bias ? static_cast<const T*>(job_.bias) + first : nullptr;
  }

  // Transforms the kernels from `inputs` inputs to one panel of outputs. Inputs are the rows.
  [[gnu::noinline]] void weights_to_points(const Points<T>& points, int64_t first_input,
                                           int64_t inputs, int64_t first_output) const {
    constexpr int lanes = kLanes<T>;
    const int64_t input_step = backward_ ? 9 * job_.channels : 9;
    const int64_t output_step = backward_ ? 9 : 9 * job_.channels, pitch = points.point_pitch;
    const int64_t outputs = std::min(kWidth, out_.channels - first_output);
    const T* weight =
        static_cast<const T*>(job_.weight) + first_input * input_step + first_output * output_step;
    T taps[std::max(9, lanes) * lanes];
    const T* first = backward_ ? taps + 8 * lanes : taps;
    const int direction = backward_ ? -lanes : lanes;
    Peaks gapped{};
    for (int64_t i = 0; i < inputs; ++i) {
      for (int64_t lane = 0; lane < outputs; lane += lanes) {
        const T* from = weight + i * input_step + lane * output_step;
        for_tap_squares<T>([&](int k) LT_LAMBDA {
          transpose_block<true>(taps + k * lanes, lanes, from + k, output_step, outputs - lane,
                                9 - k);
        });
        Peaks least = peaks_of(load(taps));
        for (int k = 1; k < 9; ++k) least = min(least, peaks_of(load(taps + k * lanes)));
        gapped -= (least == 0) & first_lanes<T>(outputs - lane);
        T* to = points.at(0, i, lane);
        transform<WeightsToPoints>(
            [&](int y, int x) LT_LAMBDA { return load(first + (3 * y + x) * direction); },
            [&](int y, int x, Vec<T> value) LT_LAMBDA { store(to + (6 * y + x) * pitch, value); });
      }
    }
    if (any(gapped)) gapped_kernels_ += sum(gapped);
  }

  static void multiply(const Points<T>& products, const Points<T>& seen, const Points<T>& weights,
                       int64_t tiles, int64_t outputs, int64_t inputs, bool add) {
    for (int point = 0; point < kPoints; ++point) {
      multiply_panel(products.at(point, 0), kWidth, seen.at(point, 0), seen.row_pitch, 1,
                     weights.at(point, 0), kWidth, tiles, outputs, inputs, add);
    }
  }

  const CorrelationView view_;
  const ConvolutionJob& job_;
  const Images<T> in_, out_;
  const bool backward_;
  const int64_t panels_;
  mutable std::atomic<int64_t> gapped_kernels_{0};  // those with a zero among their taps
};

// Products are summed over tiles as points, with filters for rows and channels for lanes.
template <class T>
class WeightGradient {
 public:
  WeightGradient(const ConvolutionJob& job, const Images<T>& in, const Images<T>& out)
      : job_(job), in_(in), out_(out), doubtful_(in.channels * out.channels) {}

  bool by_tiles(int64_t most_tiles) const {
    const Tiling tiling(job_.batch, out_.height, out_.width, most_tiles, thread_count());
    const int64_t parts = fine_part_count(
        tiling.blocks, 1, sums_per_thread(kPoints * sizeof(T) * in_.channels * out_.channels));
    const PointSets<T> sums(out_.channels, in_.channels, parts);
    parallel_tasks(parts, [&](int64_t part) {
      const PointSets<T> seen(tiling.block_tiles(), in_.channels);
      const PointSets<T> gradient(tiling.block_tiles(), out_.channels);
      const Scratch<T> pixels(tiling.patch_pixels() * kLanes<T>);
      const int64_t begin = part_start(tiling.blocks, parts, part);
      for (int64_t block = begin; block < part_start(tiling.blocks, parts, part + 1); ++block) {
        inputs_to_points(seen, in_, tiling, block, pixels.data());
        block_to_points<OutputsToPoints>(gradient, out_, tiling, block, 0, 0, pixels.data());
        multiply(sums[part], gradient, seen, out_.channels, in_.channels, tiling.tiles_in(block),
                 block > begin);
      }
    });
    parallel_for(out_.channels, grain_for(parts * in_.channels * 64),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t f = begin; f < end; ++f)
                     add_to_kernels(f, 0, in_.channels, sums, parts, f);
                 });
    add_doubtful_kernels(job_, in_, out_, doubtful_.data());
    return true;
  }

  // The points of a few images at a time are kept, so that the weights are passed over once for
  // them.
  bool by_weights() const {
    const int64_t tiles = parts_of(out_.height, 4) * parts_of(out_.width, 4);
    const int64_t turns = parts_of(job_.batch, std::max<int64_t>(1, 2 * kDeepTiles / tiles));
    for (int64_t turn = 0; turn < turns; ++turn) {
      const int64_t first = part_start(job_.batch, turns, turn);
      ConvolutionJob some = job_;
      some.batch = part_start(job_.batch, turns, turn + 1) - first;
      Images<T> in = in_, out = out_;
      some.input = in.data = in_.channel(first, 0);
      some.output = out.data = out_.channel(first, 0);
      WeightGradient(some, in, out).add_by_chunks();
    }
    return true;
  }

 private:
  void add_by_chunks() const {
    constexpr int64_t chunk = kChunk<T>;
    const Tiling tiling(job_.batch, out_.height, out_.width, kDeepTiles, 1);
    const int64_t across = parts_of(in_.channels, chunk), down = parts_of(out_.channels, chunk);
    const int64_t sets = across + down;
    const PointSets<T> points(tiling.block_tiles(), chunk, sets * tiling.blocks);
    parallel_tasks(sets * tiling.blocks, [&](int64_t task) {
      const Scratch<T> pixels(tiling.patch_pixels() * kLanes<T>);
      const int64_t block = task / sets, i = task % sets;
      if (i < across) {
        return inputs_to_points(points[task], in_.part(i * chunk, chunk), tiling, block,
                                pixels.data());
      }
      block_to_points<OutputsToPoints>(points[task], out_.part((i - across) * chunk, chunk), tiling,
                                       block, 0, 0, pixels.data());
    });
    parallel_for(across * down, 1, [&](int64_t begin, int64_t end) {
      const PointSets<T> sums(chunk, chunk);
      for (int64_t i = begin; i < end; ++i) {
        const int64_t f = i / across * chunk, filters = std::min(chunk, out_.channels - f);
        const int64_t c = i % across * chunk, channels = std::min(chunk, in_.channels - c);
        for (int64_t block = 0; block < tiling.blocks; ++block) {
          multiply(sums, points[block * sets + across + i / across],
                   points[block * sets + i % across], filters, channels, tiling.tiles_in(block),
                   block > 0);
        }
        for (int64_t row = 0; row < filters; ++row)
          add_to_kernels(f + row, c, channels, sums, 1, row);
      }
    });
    add_doubtful_kernels(job_, in_, out_, doubtful_.data());
  }

  void inputs_to_points(const Points<T>& points, const Images<T>& in, const Tiling& tiling,
                        int64_t block, T* pixels) const {
    block_to_points<InputsToPoints>(points, in, tiling, block, job_.height.padding,
                                    job_.width.padding, pixels);
  }

  static void multiply(const Points<T>& sums, const Points<T>& gradient, const Points<T>& seen,
                       int64_t filters, int64_t channels, int64_t tiles, bool add) {
    for (int point = 0; point < kPoints; ++point) {
      for (int64_t c = 0; c < channels; c += kTileWidth<T>) {
        multiply_panel(sums.at(point, 0, c), sums.row_pitch, gradient.at(point, 0), 1,
                       gradient.row_pitch, seen.at(point, 0, c), seen.row_pitch, filters,
                       channels - c, tiles, add);
      }
    }
  }

  // Adds one row of the first `sets` sets of sums to the gradient of some of a filter's kernels,
  // except for those in doubt, which it marks.
  [[gnu::noinline]] void add_to_kernels(int64_t filter, int64_t first, int64_t channels,
                                        const PointSets<T>& sums, int64_t sets, int64_t row) const {
    constexpr int lanes = kLanes<T>;
    const T scale = static_cast<T>(job_.scale);
    T* kernels = static_cast<T*>(job_.weight) + (filter * in_.channels + first) * 9;
    for (int64_t c = 0; c < channels; c += lanes) {
      for (int64_t set = 1; set < sets; ++set) {
        for (int point = 0; point < kPoints; ++point) {
          T* total = sums.at(point, row, c);
          store(total, load(total) + load(sums[set].at(point, row, c)));
        }
      }
      T taps[9 * lanes], by_kernel[10 * lanes];
      const T* from = sums.at(0, row, c);
      const int64_t pitch = sums.point_pitch;
      Peaks peak{};
      transform<PointsToWeights>(
          [&](int y, int x) LT_LAMBDA {
            const Vec<T> value = load(from + (6 * y + x) * pitch);
            peak = max(peak, peaks_of(value));
            return value;
          },
          [&](int y, int x, Vec<T> value) LT_LAMBDA { store(taps + (3 * y + x) * lanes, value); });
      const Peaks doubtful = doubtful_kernels(taps, peak);
      for (T* tap = taps; tap < taps + 9 * lanes; tap += lanes) {
        store(tap, doubtful ? Vec<T>{} : scale * load(tap));
      }
      const auto marks = __builtin_convertvector(-doubtful, Vec<char, lanes>);
      char* mark = &doubtful_[filter * in_.channels + first + c];
      channels - c >= lanes ? std::memcpy(mark, &marks, lanes)
                            : std::memcpy(mark, &marks, channels - c);
      // Where a vector is longer than a kernel, each store's surplus is overwritten by the next.
      for_tap_squares<T>([&](int k) LT_LAMBDA {
        transpose_block<true>(by_kernel + k, 9, taps + k * lanes, lanes, 9 - k);
      });
      T* to = kernels + 9 * c;
      map_run(
          9 * std::min<int64_t>(lanes, channels - c), [](auto a, auto b) { return a + b; }, to, to,
          by_kernel);
    }
  }

  const ConvolutionJob& job_;
  const Images<T> in_, out_;
  const Scratch<char> doubtful_;
};

template <class T, class Pass>
bool schedule(const ConvolutionJob& job, const Pass& pass) {
  constexpr int64_t point_bytes = kPoints * sizeof(T);
  // Weights that fit only the third-level cache are still worth keeping for many blocks of tiles.
  const bool reused = job.pass != ConvolutionJob::kWeightGradient &&
                      job.batch * job.output_plane() > 32 * kDeepTiles;
  const int64_t most_cached = (reused ? 12 : 3) << 20;
  if (point_bytes * job.channels * job.filters > most_cached &&
      std::min(job.channels, job.filters) >= thread_count() * kTileWidth<T>) {
    return pass.by_weights();
  }
  // Enough tiles to repay a pass over the weights, but no more than the second-level cache holds.
  const int64_t fitting = (256 << 10) / (point_bytes * (job.channels + job.filters));
  return pass.by_tiles(std::clamp<int64_t>(fitting, 32, 48));
}

// Returns false if the data do not suit the method. The result is then still to be computed.
bool convolve_by_winograd(void* description) {
  using T = float;
  const auto& job = *static_cast<const ConvolutionJob*>(description);
  const Images<T> in{static_cast<T*>(job.input), job.channels, job.height.in, job.width.in};
  const Images<T> out{static_cast<T*>(job.output), job.filters, job.height.out, job.width.out};
  if (job.pass == ConvolutionJob::kWeightGradient) {
    return schedule<T>(job, WeightGradient<T>(job, in, out));
  }
  const bool backward = job.pass == ConvolutionJob::kInputGradient;
  return schedule<T>(job,
                     Correlation<T>({job, backward ? out : in, backward ? in : out, backward}));
}
LT_KERNEL(convolve_by_winograd);

}  // namespace
}  // namespace lt::simd
