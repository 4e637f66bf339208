// Between images and the points of Winograd's method: each 4x4 tile of outputs becomes 36 points.
// The lanes of a vector are channels, so pixels are transposed on the way in and on the way out.
#pragma once

#include "nn/convolution/winograd_transforms.h"

namespace lt::simd {
namespace {

constexpr int kPoints = 36;
// A patch is at most this many tiles wide and high.
constexpr int kWidestPatch = 8, kTallestPatch = 16;

// A float's magnitude as an integer, which orders them too, with NaN above infinity.
using Peak = int32_t;
using Peaks = Vec<Peak>;
constexpr int kPeakPitch = 4 * kWidestPatch + 2 * kLanes<Peak>;

LT_INLINE Peaks peaks_of(Vec<float> values) { return Peaks(abs(values)); }

// A batch of images as [image][channel][row][column].
template <class T>
struct Images {
  T* data;
  int64_t channels, height, width, image_pitch = channels * height * width;

  int64_t plane() const { return height * width; }
  T* channel(int64_t image, int64_t c) const { return data + image * image_pitch + c * plane(); }

  // Up to `count` of the channels.
  Images part(int64_t first, int64_t count) const {
    return {channel(0, first), std::min(count, channels - first), height, width, image_pitch};
  }
};

// A rectangle of tiles in one image.
struct Patch {
  int64_t image, top, left, rows, columns;
};

// Cuts the outputs into patches, and groups those into blocks: a multiple of `sharers`, if it can.
class Tiling {
 public:
  Tiling(int64_t batch, int64_t height, int64_t width, int64_t most_tiles, int64_t sharers)
      : rows_(parts_of(height, 4)), columns_(parts_of(width, 4)) {
    most_tiles = std::min(most_tiles, parts_of(batch * rows_ * columns_, sharers));
    // Patches an even number of tiles wide keep the transposed squares whole.
    patch_columns_ =
        std::min(columns_, round_up(parts_of(columns_, parts_of(columns_, kWidestPatch)), 2));
    across_ = parts_of(columns_, patch_columns_);
    const int64_t tallest = std::clamp<int64_t>(most_tiles / patch_columns_, 1, kTallestPatch);
    patch_rows_ = parts_of(rows_, parts_of(rows_, tallest));
    down_ = parts_of(rows_, patch_rows_);
    patches_ = batch * down_ * across_;
    per_block_ = std::max<int64_t>(1, most_tiles / (patch_rows_ * patch_columns_));
    blocks = std::min(patches_, round_up(parts_of(patches_, per_block_), sharers));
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

  int64_t tiles_in(int64_t block) const {
    return for_patches(block, [](const Patch&, int64_t) {});
  }

  int64_t blocks;

 private:
  int64_t rows_, columns_, patch_rows_, patch_columns_, down_, across_, patches_, per_block_;
};

// Values as [point][row][channel], where a row is a tile or, for weights, another channel.
template <class T>
struct Points {
  T* data;
  int64_t row_pitch, point_pitch;

  T* at(int point, int64_t row, int64_t channel = 0) const {
    return data + point * point_pitch + row * row_pitch + channel;
  }
};

// The memory of `count` sets of points. It is the first set itself.
template <class T>
class PointSets : public Points<T> {
 public:
  PointSets(int64_t rows, int64_t channels, int64_t count = 1)
      : Points<T>{nullptr, round_up(channels, kLanes<T>),
                  odd_lines<T>(checked_product(rows, round_up(channels, kLanes<T>)))},
        values_(checked_product(count, checked_product(kPoints, this->point_pitch))) {
    this->data = values_.data();
  }

  Points<T> operator[](int64_t i) const {
    return {this->data + i * kPoints * this->point_pitch, this->row_pitch, this->point_pitch};
  }

 private:
  const Scratch<T> values_;
};

// Transposes a square of `count` pixels of some channels, and raises their `peaks`, if any.
template <class T>
LT_INLINE void gather_square(T* pixels, Peak* peaks, const T* from, int64_t plane, int64_t channels,
                             int64_t count) {
  constexpr int lanes = kLanes<T>;
  Vec<T> square[lanes];
  if (channels >= lanes && count >= lanes) {
    unrolled<lanes>([&](int c) LT_LAMBDA { square[c] = load(from + c * plane); });
  } else {
    count = std::min<int64_t>(count, lanes);
    unrolled<lanes>([&](int c) LT_LAMBDA {
      square[c] = c < channels ? load_part(from + c * plane, count) : Vec<T>{};
    });
  }
  if (peaks) {
    Peaks peak[2] = {};
    unrolled<lanes>([&](int c) LT_LAMBDA { peak[c % 2] = max(peak[c % 2], peaks_of(square[c])); });
    store(peaks, max(load(peaks), max(peak[0], peak[1])));
  }
  transpose<T>(square);
  unrolled<lanes>([&](int x) LT_LAMBDA {
    if (x < count) store(pixels + x * lanes, square[x]);
  });
}

// Copies a window of up to kLanes<T> channels into `pixels` as [row][column][channel]; what lies
// outside the image is 0.
template <class T>
[[gnu::noinline]] void gather_window(T* pixels, Peak* peaks, const Images<T>& images, int64_t image,
                                     int64_t c, int64_t top, int64_t left, int64_t rows,
                                     int64_t columns) {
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
      gather_square(pixels + x * lanes, peaks ? peaks + y * kPeakPitch + x : peaks, row + left + x,
                    images.plane(), images.channels - c, last - x);
    }
  }
}

// Transforms each tile of a patch, whose window starts `margin` pixels before the tile. `peaks`, if
// any, gets the largest magnitude of each pixel of the window.
template <class Matrix, class T>
[[gnu::noinline]] void patch_to_points(const Points<T>& points, int64_t first_tile,
                                       const Images<T>& images, const Patch& patch,
                                       int64_t top_margin, int64_t left_margin, T* pixels,
                                       Peak* peaks = nullptr) {
  constexpr int lanes = kLanes<T>;
  const int64_t rows = 4 * patch.rows + Matrix::kFrom - 4,
                columns = 4 * patch.columns + Matrix::kFrom - 4;
  const int64_t pitch = points.point_pitch;
  if (peaks) std::fill_n(peaks, rows * kPeakPitch, 0);
  for (int64_t c = 0; c < images.channels; c += lanes) {
    gather_window(pixels, peaks, images, patch.image, c, 4 * patch.top - top_margin,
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

// Transforms the tiles of a block.
template <class Matrix, class T>
void block_to_points(const Points<T>& points, const Images<T>& images, const Tiling& tiling,
                     int64_t block, int64_t top_margin, int64_t left_margin, T* pixels) {
  tiling.for_patches(block, [&](const Patch& patch, int64_t first) {
    patch_to_points<Matrix>(points, first, images, patch, top_margin, left_margin, pixels);
  });
}

template <class T>
void points_to_block(const Images<T>& images, const Tiling& tiling, int64_t block,
                     const Points<T>& points, const T* bias, T* pixels) {
  tiling.for_patches(block, [&](const Patch& patch, int64_t first) {
    points_to_patch(images, patch, points, first, bias, pixels);
  });
}

}  // namespace
}  // namespace lt::simd
