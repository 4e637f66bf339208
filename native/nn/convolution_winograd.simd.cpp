// 3x3 convolution by Winograd's method, with a quarter of the multiplications. Each 4x4 tile of
// outputs becomes 36 points, at each of which the convolution is a matrix product over channels.
// Tiles are taken a cache-sized block at a time. Weights are transformed on every call, since
// scripts change them in place.
#include <deque>

#include "nn/convolution_job.h"
#include "nn/winograd_transforms.h"

namespace lt::simd {
namespace {

constexpr int kPoints = 36;

// A batch of images as [image][channel][row][column].
template <class T>
struct Images {
  T* data;
  int64_t channels, height, width;

  int64_t plane() const { return height * width; }
  T* channel(int64_t image, int64_t c) const { return data + (image * channels + c) * plane(); }
};

// A rectangle of tiles in one image.
struct Patch {
  int64_t image, top, left, rows, columns;
};

// Cuts the outputs into patches, and groups those into blocks.
class Tiling {
 public:
  Tiling(int64_t batch, int64_t height, int64_t width, int64_t most_tiles)
      : rows_(parts_of(height, 4)), columns_(parts_of(width, 4)) {
    most_tiles = std::min(most_tiles, parts_of(batch * rows_ * columns_, thread_count()));
    // Patches an even number of tiles wide keep the transposed squares whole.
    patch_columns_ = std::min(columns_, round_up(parts_of(columns_, parts_of(columns_, 8)), 2));
    across_ = parts_of(columns_, patch_columns_);
    patch_rows_ =
        parts_of(rows_, parts_of(rows_, std::max<int64_t>(1, most_tiles / patch_columns_)));
    down_ = parts_of(rows_, patch_rows_);
    patches_ = batch * down_ * across_;
    per_block_ = std::max<int64_t>(1, most_tiles / (patch_rows_ * patch_columns_));
    blocks = std::min(patches_, round_up(parts_of(patches_, per_block_), thread_count()));
  }

  int64_t block_tiles() const { return per_block_ * patch_rows_ * patch_columns_; }
  int64_t patch_pixels() const { return (4 * patch_rows_ + 2) * (4 * patch_columns_ + 2); }

  // Calls body(patch, index of its first tile in the block), and returns the block's tile count.
  template <class Body>
  int64_t for_patches(int64_t block, Body body) const {
    int64_t tiles = 0;
    const int64_t end = part_start(patches_, blocks, block + 1);
    for (int64_t i = part_start(patches_, blocks, block); i < end; ++i) {
      const int64_t top = i / across_ % down_ * patch_rows_, left = i % across_ * patch_columns_;
      const Patch patch{i / across_ / down_, top, left, std::min(patch_rows_, rows_ - top),
                        std::min(patch_columns_, columns_ - left)};
      body(patch, tiles);
      tiles += patch.rows * patch.columns;
    }
    return tiles;
  }

  int64_t blocks;

 private:
  int64_t rows_, columns_, patch_rows_, patch_columns_, down_, across_, patches_, per_block_;
};

// Values as [point][row][channel], where a row is a tile or, for weight gradients, a channel.
template <class T>
struct Points {
  Points(int64_t rows, int64_t channels)
      : row_pitch(round_up(channels, kTileWidth<T>)),
        point_pitch(odd_lines<T>(checked_product(rows, row_pitch))),
        values(checked_product(kPoints, point_pitch)) {}

  T* at(int point, int64_t row, int64_t channel = 0) const {
    return &values[point * point_pitch + row * row_pitch + channel];
  }

  const int64_t row_pitch, point_pitch;
  const Scratch<T> values;
};

// Copies a window of up to kLanes<T> channels into `pixels` as [row][column][channel]; what lies
// outside the image is 0.
template <class T>
[[gnu::noinline]] void gather_window(T* pixels, const Images<T>& images, int64_t image, int64_t c,
                                     int64_t top, int64_t left, int64_t rows, int64_t columns) {
  constexpr int lanes = kLanes<T>;
  const int64_t first = std::clamp<int64_t>(-left, 0, columns);
  const int64_t last = std::clamp<int64_t>(images.width - left, first, columns);
  for (int64_t y = 0; y < rows; ++y, pixels += columns * lanes) {
    const bool inside = top + y >= 0 && top + y < images.height;
    for (int64_t x = 0; x < (inside ? first : columns); ++x) store(pixels + x * lanes, Vec<T>{});
    if (!inside) continue;
    for (int64_t x = last; x < columns; ++x) store(pixels + x * lanes, Vec<T>{});
    const T* row = images.channel(image, c) + (top + y) * images.width;
    for (int64_t next = first; next < last; next += lanes) {
      const int64_t x = std::max(first, std::min(next, last - lanes));  // the last square overlaps
      transpose_block<true>(pixels + x * lanes, lanes, row + left + x, images.plane(),
                            images.channels - c, last - x);
    }
  }
}

// Transforms each tile of a patch, whose window starts `margin` pixels before the tile.
template <class Matrix, class T>
[[gnu::noinline]] void patch_to_points(const Points<T>& points, int64_t first_tile,
                                       const Images<T>& images, const Patch& patch,
                                       int64_t top_margin, int64_t left_margin, T* pixels) {
  constexpr int lanes = kLanes<T>;
  const int64_t rows = 4 * patch.rows + Matrix::kFrom - 4,
                columns = 4 * patch.columns + Matrix::kFrom - 4;
  const int64_t pitch = points.point_pitch;
  for (int64_t c = 0; c < images.channels; c += lanes) {
    gather_window(pixels, images, patch.image, c, 4 * patch.top - top_margin,
                  4 * patch.left - left_margin, rows, columns);
    for (int64_t ty = 0; ty < patch.rows; ++ty) {
      for (int64_t tx = 0; tx < patch.columns; ++tx) {
        const T* from = pixels + 4 * (ty * columns + tx) * lanes;
        T* to = points.at(0, first_tile + ty * patch.columns + tx, c);
        transform<Matrix>([&](int y, int x)
                              LT_LAMBDA { return load(from + (y * columns + x) * lanes); },
                          [&](int, int, Vec<T> value) LT_LAMBDA {
                            store(to, value);
                            to += pitch;
                          });
      }
    }
  }
}

template <class T>
[[gnu::noinline]] void points_to_patch(const Images<T>& images, const Patch& patch,
                                       const Points<T>& points, int64_t first_tile, const T* bias,
                                       T* pixels) {
  constexpr int lanes = kLanes<T>;
  const int64_t columns = 4 * patch.columns, pitch = points.point_pitch;
  const int64_t width = std::min(columns, images.width - 4 * patch.left);
  for (int64_t c = 0; c < images.channels; c += lanes) {
    const int64_t channels = std::min<int64_t>(lanes, images.channels - c);
    const Vec<T> offset = bias ? load_part(bias + c, channels) : Vec<T>{};
    for (int64_t ty = 0; ty < patch.rows; ++ty) {
      for (int64_t tx = 0; tx < patch.columns; ++tx) {
        const T* from = points.at(0, first_tile + ty * patch.columns + tx, c);
        T* to = pixels + 4 * tx * lanes;
        transform<PointsToOutputs>(
            [&](int y, int x) LT_LAMBDA { return load(from + (6 * y + x) * pitch); },
            [&](int y, int x, Vec<T> value)
                LT_LAMBDA { store(to + (y * columns + x) * lanes, value + offset); });
      }
      const int64_t top = 4 * (patch.top + ty);
      for (int64_t y = 0; y < std::min<int64_t>(4, images.height - top); ++y) {
        T* row = images.channel(patch.image, c) + (top + y) * images.width + 4 * patch.left;
        for (int64_t next = 0; next < width; next += lanes) {
          const int64_t x = std::max<int64_t>(0, std::min(next, width - lanes));
          transpose_block(row + x, images.plane(), pixels + (y * columns + x) * lanes, lanes,
                          width - x, channels);
        }
      }
    }
  }
}

// The weights as [point][panel of outputs][input][output]. For the input gradient, inputs and
// outputs change places and the kernel is turned half a turn.
template <class T>
struct WeightPoints {
  WeightPoints(const ConvolutionJob& job, bool backward)
      : inputs(backward ? job.filters : job.channels),
        outputs(backward ? job.channels : job.filters),
        point_pitch(odd_lines<T>(inputs * round_up(outputs, kTileWidth<T>))),
        values(checked_product(kPoints, point_pitch)) {
    const int64_t input_step = backward ? 9 * job.channels : 9,
                  output_step = backward ? 9 : 9 * job.channels;
    const T* weight = static_cast<const T*>(job.weight);
    parallel_for(
        parts_of(outputs, kTileWidth<T>), grain_for(inputs * 1024),
        [&](int64_t begin, int64_t end) {
          for (int64_t first = begin * kTileWidth<T>; first < end * kTileWidth<T>;
               first += kTileWidth<T>) {
            for (int64_t i = 0; i < inputs; ++i) {
              for (int lane = 0; lane < kTileWidth<T>; lane += kLanes<T>) {
                const int64_t count = std::clamp<int64_t>(outputs - first - lane, 0, kLanes<T>);
                const T* from = weight + i * input_step + (count ? first + lane : 0) * output_step;
                transform_kernels(&values[first * inputs + i * kTileWidth<T> + lane], from,
                                  output_step, count, backward);
              }
            }
          }
        });
  }

  void transform_kernels(T* to, const T* from, int64_t step, int64_t count, bool turned) const {
    constexpr int lanes = kLanes<T>;
    T taps[std::max(9, lanes) * lanes];
    for (int next = 0; next < 9; next += lanes) {
      const int k = std::max(0, std::min(next, 9 - lanes));
      transpose_block<true>(taps + k * lanes, lanes, from + k, step, count, 9 - k);
    }
    const T* first = turned ? taps + 8 * lanes : taps;
    const int direction = turned ? -lanes : lanes;
    const int64_t pitch = point_pitch;
    transform<WeightsToPoints>(
        [&](int y, int x) LT_LAMBDA { return load(first + (3 * y + x) * direction); },
        [&](int y, int x, Vec<T> value) LT_LAMBDA { store(to + (6 * y + x) * pitch, value); });
  }

  const int64_t inputs, outputs, point_pitch;
  const Scratch<T> values;
};

// c[r][...] = (or +=) the sum over k of a[r * a_row + k * a_step] * b[k * b_step][...]
template <class T, int Rows, bool Add>
LT_INLINE void multiply_tile(T* c, int64_t c_row, const T* a, int64_t a_row, int64_t a_step,
                             const T* b, int64_t b_step, int64_t depth) {
  Tile<T, Rows> tile;
  tile.accumulate(
      depth, [&](int r, int64_t k) { return a[r * a_row + k * a_step]; },
      [&](int v, int64_t k) { return load(b + k * b_step + v * kLanes<T>); });
  tile.each([&](int r, int v, Vec<T> sum) LT_LAMBDA {
    T* to = c + r * c_row + v * kLanes<T>;
    store(to, Add ? load(to) + sum : sum);
  });
}

template <class T>
[[gnu::noinline]] void multiply_points(const Points<T>& out, const Points<T>& in,
                                       const WeightPoints<T>& weights, int64_t tiles) {
  for (int point = 0; point < kPoints; ++point) {
    for (int64_t f = 0; f < weights.outputs; f += kTileWidth<T>) {
      const T* panel = &weights.values[point * weights.point_pitch + f * weights.inputs];
      for_tile_rows<kTileRows>(tiles, [&](int64_t t, auto rows) {
        multiply_tile<T, decltype(rows)::value, false>(out.at(point, t, f), out.row_pitch,
                                                       in.at(point, t), in.row_pitch, 1, panel,
                                                       kTileWidth<T>, weights.inputs);
      });
    }
  }
}

// Enough tiles to repay a pass over the weights, but no more than the second-level cache holds.
template <class T>
int64_t tiles_per_block(const ConvolutionJob& job) {
  const int64_t fitting = (256 << 10) / (kPoints * sizeof(T) * (job.channels + job.filters));
  return std::clamp<int64_t>(fitting, 32, 48);
}

template <class T>
void correlate(const ConvolutionJob& job, const Images<T>& in, const Images<T>& out,
               bool backward) {
  const int64_t top = backward ? 2 - job.height.padding : job.height.padding;
  const int64_t left = backward ? 2 - job.width.padding : job.width.padding;
  const WeightPoints<T> weights(job, backward);
  const Tiling tiling(job.batch, out.height, out.width, tiles_per_block<T>(job));
  parallel_for(tiling.blocks, 1, [&](int64_t begin, int64_t end) {
    const Points<T> seen(tiling.block_tiles(), in.channels),
        products(tiling.block_tiles(), out.channels);
    const Scratch<T> pixels(tiling.patch_pixels() * kLanes<T>);
    for (int64_t block = begin; block < end; ++block) {
      const int64_t tiles = tiling.for_patches(block, [&](const Patch& patch, int64_t first) {
        patch_to_points<InputsToPoints>(seen, first, in, patch, top, left, pixels.data());
      });
      multiply_points(products, seen, weights, tiles);
      tiling.for_patches(block, [&](const Patch& patch, int64_t first) {
        points_to_patch(out, patch, products, first, static_cast<const T*>(job.bias),
                        pixels.data());
      });
    }
  });
}

// Adds the products over blocks [begin, end) to `sums`, whose rows are channels.
template <class T>
void add_weight_sums(const ConvolutionJob& job, const Images<T>& in, const Images<T>& out,
                     const Tiling& tiling, int64_t begin, int64_t end, const Points<T>& sums) {
  const Points<T> seen(tiling.block_tiles(), in.channels),
      gradient(tiling.block_tiles(), out.channels);
  const Scratch<T> pixels(tiling.patch_pixels() * kLanes<T>);
  std::fill_n(sums.values.data(), kPoints * sums.point_pitch, T{0});
  if (out.channels % kTileWidth<T>)
    std::fill_n(gradient.values.data(), kPoints * gradient.point_pitch, T{0});
  for (int64_t block = begin; block < end; ++block) {
    const int64_t tiles = tiling.for_patches(block, [&](const Patch& patch, int64_t first) {
      patch_to_points<InputsToPoints>(seen, first, in, patch, job.height.padding, job.width.padding,
                                      pixels.data());
      patch_to_points<OutputsToPoints>(gradient, first, out, patch, 0, 0, pixels.data());
    });
    for (int point = 0; point < kPoints; ++point) {
      for_tile_rows<kTileRows>(in.channels, [&](int64_t c, auto rows) {
        for (int64_t f = 0; f < out.channels; f += kTileWidth<T>) {
          multiply_tile<T, decltype(rows)::value, true>(
              sums.at(point, c, f), sums.row_pitch, seen.at(point, 0, c), 1, seen.row_pitch,
              gradient.at(point, 0, f), gradient.row_pitch, tiles);
        }
      });
    }
  }
}

template <class T>
void weight_gradient(const ConvolutionJob& job, const Images<T>& in, const Images<T>& out) {
  const Tiling tiling(job.batch, out.height, out.width, tiles_per_block<T>(job));
  const int64_t parts = part_count(tiling.blocks, 1);
  std::deque<Points<T>> sums;
  for (int64_t part = 0; part < parts; ++part) sums.emplace_back(in.channels, out.channels);
  parallel_tasks(parts, [&](int64_t part) {
    add_weight_sums(job, in, out, tiling, part_start(tiling.blocks, parts, part),
                    part_start(tiling.blocks, parts, part + 1), sums[part]);
  });
  const T scale = static_cast<T>(job.scale);
  parallel_for(in.channels, grain_for(out.channels * 64), [&](int64_t begin, int64_t end) {
    for (int64_t c = begin; c < end; ++c) {
      for (int64_t f = 0; f < out.channels; f += kLanes<T>) {
        Vec<T> total[kPoints] = {}, taps[9];
        for (const Points<T>& part : sums) {
          for (int point = 0; point < kPoints; ++point) total[point] += load(part.at(point, c, f));
        }
        transform<PointsToWeights>(
            [&](int y, int x) { return total[6 * y + x]; },
            [&](int y, int x, Vec<T> value) { taps[3 * y + x] = scale * value; });
        for (int lane = 0; lane < std::min<int64_t>(kLanes<T>, out.channels - f); ++lane) {
          T* kernel = static_cast<T*>(job.weight) + ((f + lane) * in.channels + c) * 9;
          for (int k = 0; k < 9; ++k) kernel[k] += taps[k][lane];
        }
      }
    }
  });
}

void convolve_by_winograd(void* description) {
  const auto& job = *static_cast<const ConvolutionJob*>(description);
  with_float(job.type, [&](auto zero) {
    using T = decltype(zero);
    const Images<T> in{static_cast<T*>(job.input), job.channels, job.height.in, job.width.in};
    const Images<T> out{static_cast<T*>(job.output), job.filters, job.height.out, job.width.out};
    if (job.pass == ConvolutionJob::kForward) return correlate(job, in, out, false);
    if (job.pass == ConvolutionJob::kInputGradient) return correlate(job, out, in, true);
    weight_gradient(job, in, out);
  });
}
LT_KERNEL(convolve_by_winograd);

}  // namespace
}  // namespace lt::simd
