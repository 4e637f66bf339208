// Between images and the points of Winograd's method: each 4x4 tile of outputs becomes 36 points.
// The lanes of a vector are channels, so pixels are transposed on the way in and on the way out.
#pragma once

#include "nn/convolution/winograd_axes.h"
#include "nn/convolution/winograd_transforms.h"

namespace lt::simd {
namespace {

using Floats = Vec<float>;
constexpr int kFloats = kLanes<float>;

// Whether deep layers use winograd_rows.h. That reads a number for every multiplication, which is
// cheap only where one instruction does both.
constexpr bool kMultipliesByRows = LT_LEVEL == 2;

// A float's magnitude as an integer, which orders them too, with NaN above infinity.
using Peak = int32_t;
using Peaks = Vec<Peak>;

LT_INLINE Peaks peaks_of(Floats values) { return Peaks(abs(values)); }

// One side of a convolution as [image][channel][row][column]. In a volume, an image is one slice of
// the result, and the side that is read has a run of channels for each of the slices that it sees.
struct Images {
  Images(const ConvolutionJob& job, bool is_input, bool is_read)
      : data(static_cast<float*>(is_input ? job.input : job.output)),
        per_slice(is_input ? job.channels : job.filters),
        channels(is_read ? per_slice * job.depth.kernel : per_slice),
        height(is_input ? job.height.in : job.height.out),
        width(is_input ? job.width.in : job.width.out),
        depth(is_input ? job.depth.in : job.depth.out),
        slices(is_input == is_read ? job.depth.out : job.depth.in),
        count(job.batch * slices),
        pitch(depth * height * width),
        shift(!is_read   ? 0
              : is_input ? -job.depth.padding
                         : job.depth.padding + 1 - job.depth.kernel) {}

  // Null if it lies in the padding.
  float* channel(int64_t image, int64_t c) const {
    if (depth == 1 && channels == per_slice && slices == 1)
      return data + (image * per_slice + c) * pitch;
    const int64_t z = image % slices + c / per_slice + shift;
    if (z < 0 || z >= depth) return nullptr;
    return data + (image / slices * per_slice + c % per_slice) * pitch + z * height * width;
  }

  // Lists a rectangle, less what lies outside the image, of channels [first, last).
  void list_in(Ahead& ahead, int64_t image, int64_t first, int64_t last, int64_t top, int64_t rows,
               int64_t left, int64_t columns) const {
    const int64_t y = std::max<int64_t>(top, 0), x = std::max<int64_t>(left, 0);
    rows = std::min(height, top + rows) - y, columns = std::min(width, left + columns) - x;
    for (int64_t c = first; c < last && rows > 0 && columns > 0; ++c) {
      if (const float* plane = channel(image, c))
        ahead.add(plane + y * width + x, columns, rows, width);
    }
  }

  float* data;
  int64_t per_slice, channels, height, width, depth, slices, count, pitch, shift;
};

// A rectangle of tiles in one image.
struct Patch {
  int64_t image, top, left, rows, columns;
};

// Cuts the outputs into patches, and groups those into blocks: a multiple of `sharers`, if it can.
class Tiling {
 public:
  Tiling(const WinogradPlan& plan, int64_t images, int64_t most_tiles, int64_t sharers)
      : rows_(plan.down.tiles), columns_(plan.across.tiles) {
    most_tiles = std::min(most_tiles, parts_of(images * rows_ * columns_, sharers));
    // With its halo, a row of seven tiles fills two of the widest transposed squares. A wide image
    // gains more from long runs of memory.
    across_ = columns_ <= 8 ? 1 : parts_of(columns_, columns_ < 16 ? 7 : 16);
    patch_columns = parts_of(columns_, across_);
    patch_rows = parts_of(rows_, parts_of(rows_, std::max<int64_t>(1, most_tiles / patch_columns)));
    down_ = parts_of(rows_, patch_rows);
    patches_ = images * down_ * across_;
    per_block_ = std::max<int64_t>(1, most_tiles / (patch_rows * patch_columns));
    blocks = std::min(patches_, round_up(parts_of(patches_, per_block_), sharers));
    per_block_ = parts_of(patches_, blocks);
  }

  // Whether each channel of a patch is one run of memory, and so worth fetching ahead.
  bool has_whole_rows() const { return across_ == 1; }

  int64_t block_tiles() const { return per_block_ * patch_rows * patch_columns; }

  // Calls body(patch, index of its first tile in the block), and returns the block's tile count.
  template <class Body>
  int64_t for_patches(int64_t block, Body body) const {
    int64_t tiles = 0;
    const int64_t end = part_start(patches_, blocks, block + 1);
    for (int64_t i = part_start(patches_, blocks, block); i < end; ++i) {
      const int64_t row = i / across_ % down_, top = part_start(rows_, down_, row);
      const int64_t column = i % across_, left = part_start(columns_, across_, column);
      const Patch patch{i / across_ / down_, top, left, part_start(rows_, down_, row + 1) - top,
                        part_start(columns_, across_, column + 1) - left};
      body(patch, tiles);
      tiles += patch.rows * patch.columns;
    }
    return tiles;
  }

  int64_t tiles_in(int64_t block) const {
    return for_patches(block, [](const Patch&, int64_t) {});
  }

  int64_t blocks, patch_rows, patch_columns;

 private:
  int64_t rows_, columns_, down_, across_, patches_, per_block_;
};

// Values as [set][point][variant][row][lane]. A row is a tile or, for weights, a channel. Where
// there are more channels than a row has lanes, each further `width` of them are the next set.
struct Points {
  float* data;
  int64_t width, variant_pitch, point_pitch;

  float* at(int point, int variant = 0, int64_t row = 0) const {
    return data + point * point_pitch + variant * variant_pitch + row * width;
  }
  float* channel(int64_t c) const { return (*this)[c / width].data + c % width; }
  Points operator[](int64_t set) const {
    return {data + set * kPoints * point_pitch, width, variant_pitch, point_pitch};
  }
};

class PointSets : public Points {
 public:
  PointSets(int64_t sets, int variants, int64_t rows, int64_t lanes)
      : Points{nullptr, round_up(lanes, kFloats), checked_product(rows, round_up(lanes, kFloats)),
               0},
        values_(checked_product(sets * kPoints, odd_lines<float>(variants * variant_pitch))) {
    data = values_.data();
    point_pitch = odd_lines<float>(variants * variant_pitch);
  }

 private:
  const Scratch<float> values_;
};

// Lists what the tiles of a patch see.
inline void list_window(Ahead& ahead, const WinogradPlan& plan, const Images& in,
                        const Patch& patch) {
  const WinogradAxis &down = plan.down, &across = plan.across;
  in.list_in(ahead, patch.image, 0, in.channels, 4 * down.step * patch.top + down.begin,
             down.window(patch.rows), 4 * across.step * patch.left + across.begin,
             across.window(patch.columns));
}

// Lists their outputs.
inline void list_outputs(Ahead& ahead, const WinogradPlan& plan, const Images& out,
                         const Patch& patch, int64_t first, int64_t last) {
  const int64_t height = 4 * plan.down.phases, width = 4 * plan.across.phases;
  out.list_in(ahead, patch.image, first, last, height * patch.top, height * patch.rows,
              width * patch.left, width * patch.columns);
}

// Transposes a square of `count` pixels of some channels, and raises their `peaks`, if any.
LT_INLINE void gather_square(float* pixels, Peak* peaks, const float* from, int64_t pitch,
                             int64_t channels, int64_t count) {
  Floats square[kFloats];
  load_square(square, from, pitch, channels, count);
  if (peaks) {
    Peaks peak[2] = {};
    unrolled<kFloats>([&](int c)
                          LT_LAMBDA { peak[c % 2] = max(peak[c % 2], peaks_of(square[c])); });
    store(peaks, max(load(peaks), max(peak[0], peak[1])));
  }
  transpose<float>(square);
  unrolled<kFloats>([&](int x) LT_LAMBDA { store(pixels + x * kFloats, square[x]); });
}

// Copies columns [left, left + columns) of a row of up to a vector of channels, which `plane`
// starts, into `pixels` as [column][channel]. What lies outside the image is 0. Up to a square more
// is written.
[[gnu::noinline]] inline void gather_pixels(float* pixels, Peak* peaks, const Images& images,
                                            const float* plane, int64_t channels, int64_t y,
                                            int64_t left, int64_t columns) {
  const bool inside = plane && y >= 0 && y < images.height;
  const int64_t first = inside ? std::clamp<int64_t>(-left, 0, columns) : columns;
  const int64_t last = std::clamp<int64_t>(images.width - left, first, columns);
  const auto clear = [=](int64_t x, int64_t end) LT_LAMBDA {
    for (; x < end; ++x) {
      store(pixels + x * kFloats, Floats{});
      asm("");  // keeps the compiler from calling memset
    }
  };
  clear(0, first);
  for (int64_t x = first; x < last; x += kFloats) {
    gather_square(pixels + x * kFloats, peaks ? peaks + x : peaks,
                  plane + y * images.width + left + x, images.pitch, channels, last - x);
  }
  clear(last, columns);
}

// One thread's transforms of the patches of a tiling.
class Transformer {
 public:
  Transformer(const WinogradPlan& plan, const Tiling& tiling)
      : plan_(plan),
        pitch_((std::max(plan.across.window(tiling.patch_columns),
                         4 * plan.across.phases * tiling.patch_columns) +
                kFloats) *
               kFloats),
        ring_(plan.down.span <= 8 ? 8 : 16),
        pixels_(ring_ * pitch_) {}

  // Transforms the windows of channels [first, last). `peaks`, if any, has a row of `peak_pitch`
  // for each row of the patch's window, and each pixel's largest magnitude raises its element.
  void inputs_to_points(const Points& points, int64_t first_tile, const Images& images,
                        const Patch& patch, int64_t first, int64_t last, Peak* peaks = nullptr,
                        int64_t peak_pitch = 0) const {
    const WinogradAxis &down = plan_.down, &across = plan_.across;
    const int64_t top = 4 * down.step * patch.top + down.begin;
    const int64_t left = 4 * across.step * patch.left + across.begin;
    for (int64_t c = first; c < last; c += kFloats) {
      const float* plane = images.channel(patch.image, c);
      float* to = points.channel(c) + first_tile * points.width;
      for (int64_t ty = 0, y = 0; ty < patch.rows; ++ty, to += patch.columns * points.width) {
        for (; y < down.window(ty + 1); ++y) {
          gather_pixels(row(y), peaks ? peaks + y * peak_pitch : peaks, images, plane, last - c,
                        top + y, left, across.window(patch.columns));
        }
        plan_.plain() ? transform_row<true>(points, to, ty, patch.columns)
                      : transform_row<false>(points, to, ty, patch.columns);
      }
    }
  }

  // The same for the tiles of a gradient, which have no halo.
  [[gnu::noinline]] void outputs_to_points(const Points& points, int64_t first_tile,
                                           const Images& images, const Patch& patch, int64_t first,
                                           int64_t last) const {
    const int64_t pitch = pitch_, point_pitch = points.point_pitch;
    for (int64_t c = first; c < last; c += kFloats) {
      const float* plane = images.channel(patch.image, c);
      float* tile = points.channel(c) + first_tile * points.width;
      for (int64_t ty = 0; ty < patch.rows; ++ty) {
        for (int y = 0; y < 4; ++y) {
          gather_pixels(row(y), nullptr, images, plane, last - c, 4 * (patch.top + ty) + y,
                        4 * patch.left, 4 * patch.columns);
        }
        for (int64_t tx = 0; tx < patch.columns; ++tx, tile += points.width) {
          const float* from = row(0) + 4 * tx * kFloats;
          float* to = tile;
          transform<OutputsToPoints>(
              [&](int y, int x) LT_LAMBDA { return load(from + y * pitch + x * kFloats); },
              [&](int, int, Floats value) LT_LAMBDA { store(advance(to, point_pitch), value); });
        }
      }
    }
  }

  // Writes channels [first, last) from `points`, which has a set for each phase and starts at
  // `first`.
  [[gnu::noinline]] void points_to_outputs(const Images& images, const Patch& patch, int64_t first,
                                           int64_t last, const Points& points, int64_t first_tile,
                                           const float* bias) const {
    const int down = plan_.down.phases, across = plan_.across.phases;
    const int64_t left = 4 * across * patch.left, point_pitch = points.point_pitch;
    const int64_t width = std::min(4 * across * patch.columns, images.width - left);
    const int64_t row_step = down * pitch_, column_step = across * kFloats;
    for (int64_t c = first; c < last; c += kFloats) {
      const int64_t channels = std::min<int64_t>(kFloats, last - c);
      const Floats offset = bias ? load_part(bias + c, channels) : Floats{};
      float* plane = images.channel(patch.image, c);
      for (int64_t ty = 0; ty < patch.rows; ++ty) {
        for (int phase = 0; phase < plan_.phases; ++phase) {
          const float* from = points[phase].at(0, 0, first_tile + ty * patch.columns) + (c - first);
          float* to = row(phase / across) + phase % across * kFloats;
          for (int64_t tx = 0; tx < patch.columns;
               ++tx, from += points.width, to += 4 * column_step) {
            transform_points<PointsToOutputs>(
                from, point_pitch, [&](int y, int x, Floats value) LT_LAMBDA {
                  store(to + y * row_step + x * column_step, value + offset);
                });
          }
        }
        const int64_t top = 4 * down * (patch.top + ty);
        for (int64_t y = 0; y < std::min<int64_t>(4 * down, images.height - top); ++y) {
          for (int64_t x = 0; x < width; x += kFloats) {
            transpose_block(plane + (top + y) * images.width + left + x, images.pitch,
                            row(y) + x * kFloats, kFloats, width - x, channels);
          }
        }
      }
    }
  }

 private:
  float* row(int64_t y) const { return &pixels_[(y & (ring_ - 1)) * pitch_]; }

  template <bool Plain>
  [[gnu::noinline]] void transform_row(const Points& points, float* first, int64_t ty,
                                       int64_t columns) const {
    const WinogradAxis &down = plan_.down, &across = plan_.across;
    const int64_t point_pitch = points.point_pitch, width = points.width;
    const int64_t tile_step = Plain ? 4 * kFloats : 4 * across.step * kFloats;
    for (int variant = 0; variant < plan_.variants; ++variant, first += points.variant_pitch) {
      const int* ys = down.blocks[variant / across.block_count].places;
      const int* xs = across.blocks[variant % across.block_count].places;
      const uint64_t needed = plan_.seen_points[variant];
      const float* rows[6];
      for (int y = 0; y < 6; ++y) rows[y] = row(4 * down.step * ty + ys[y]);
      for (int64_t tx = 0; tx < columns; ++tx) {
        float* to = first + tx * width;
        transform<InputsToPoints>(
            [&](int y, int x) LT_LAMBDA {
              return load(rows[y] + tx * tile_step + (Plain ? x : xs[x]) * kFloats);
            },
            [&](int y, int x, Floats value) LT_LAMBDA {
              float* place = advance(to, point_pitch);
              if (Plain || is_inner(y, x) || needed >> (6 * y + x) & 1) store(place, value);
            });
      }
    }
  }

  const WinogradPlan& plan_;
  const int64_t pitch_, ring_;  // the rows of a window pass through a ring of so many
  const Scratch<float> pixels_;
};

// The factors of a product at one point: `count` runs of `depth` terms each.
struct Terms {
  const float *a[16], *b[16];
  int count;
  int64_t a_row, a_step, b_step, depth;

  int64_t steps(int64_t rows, int64_t vectors) const {
    return count * depth *
           (vectors < kTileVectors ? parts_of(rows, kTallestTile)
                                   : parts_of(rows, tile_rows(kTileVectors)));
  }
};

template <int Rows, int Vectors>
[[gnu::noinline]] void multiply_tile(float* c, int64_t pitch, const Terms& terms, int64_t top,
                                     bool add, Ahead& ahead) {
  Tile<float, Rows, Vectors> tile;
  for (int i = 0; i < terms.count; ++i) {
    tile.accumulate(terms.depth, terms.a[i] + top * terms.a_row, terms.a_row, terms.a_step,
                    terms.b[i], terms.b_step, ahead);
  }
  if (add)
    tile.each([&](int r, int v, Floats& sum)
                  LT_LAMBDA { sum += load(c + r * pitch + v * kFloats); });
  tile.each([&](int r, int v, Floats sum) LT_LAMBDA { store(c + r * pitch + v * kFloats, sum); });
}

// c[r][j] = (or +=) the sum over k of a[r * a_row + k * a_step] * b[k * b_step + j], for up to a
// tile's width of columns j.
[[gnu::noinline]] inline void multiply_panel(float* c, int64_t pitch, const Terms& terms,
                                             int64_t rows, int64_t columns, bool add,
                                             Ahead& ahead) {
  for_tile_rows(rows, parts_of(columns, kFloats),
                [&](int64_t top, auto height, auto width) LT_LAMBDA {
                  multiply_tile<decltype(height)::value, decltype(width)::value>(
                      c + top * pitch, pitch, terms, top, add, ahead);
                });
}

// Whether the method is quicker than direct convolution, by estimates in half cycles for one
// channel and one filter. Its transforms pay only when many channels and many tiles share them.
inline bool suits_winograd(const ConvolutionJob& job, const WinogradPlan& plan) {
  constexpr double kTransform = 400, kWeightPoint = kMultipliesByRows ? 5 : 13;
  const bool backward = job.pass == ConvolutionJob::kInputGradient;
  const int64_t inputs = backward ? job.filters : job.channels,
                outputs = backward ? job.channels : job.filters;
  const double slices = job.batch * job.depth.out,
               tiles = slices * plan.down.tiles * plan.across.tiles;
  const double transforms =
      kTransform * (double(plan.variants) / outputs + double(plan.phases) / inputs);
  const double lanes_used = double(outputs) / round_up(outputs, kFloats);
  const double cost =
      tiles * (plan.products / lanes_used + transforms) + kWeightPoint * plan.products;
  return cost < slices * job.output_plane() * plan.taps && std::min(inputs, outputs) >= 16 &&
         (job.depth.kernel == 1 || inputs % kFloats == 0);
}

inline bool fits_winograd(const ConvolutionJob& job) {
  return WinogradAxis::suits(job.height) && WinogradAxis::suits(job.width) && job.groups == 1 &&
         job.depth.stride == 1 && job.depth.dilation == 1;
}

}  // namespace
}  // namespace lt::simd
