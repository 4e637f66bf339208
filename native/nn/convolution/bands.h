// The layout in which direct convolution works on a band of output rows.
//
// The input rows that a band needs are copied once, padded with zeros and split by their position
// modulo the stride. In that copy, what one kernel tap sees along an output row is contiguous, so
// every tap is a fixed offset, and no im2col matrix is ever written.
// Depth is treated as more channels: a "plane" is one channel at one depth tap.
#pragma once

#include <numeric>
#include <vector>

#include "nn/convolution/job.h"
#include "nn/convolution/rows.h"

namespace lt::simd {
namespace {

// An axis split into phases: tap k reads phase k % count, at position output + shift(k).
// Unfolded, each tap has a phase of its own: there is more to copy, but no halo.
struct Phases {
  Phases(const Axis& axis, bool unfolded)
      : axis(axis),
        unfolded(unfolded),
        count(unfolded
                  ? axis.kernel
                  : std::min(axis.kernel, axis.stride / std::gcd(axis.stride, axis.dilation))) {}

  int64_t shift(int64_t tap) const { return unfolded ? 0 : tap * axis.dilation / axis.stride; }
  int64_t halo() const { return shift(axis.kernel - 1); }

  // Of `length` positions of a phase, from output `first` on, those inside the input.
  struct Span {
    int64_t begin, end, source;
  };
  Span inside(int64_t phase, int64_t first, int64_t length) const {
    const int64_t origin =
        (first - shift(phase)) * axis.stride + phase * axis.dilation - axis.padding;
    const auto reaching = [&](int64_t target) {
      return target <= origin ? 0 : std::min(length, (target - origin - 1) / axis.stride + 1);
    };
    const int64_t begin = reaching(0);
    return {begin, reaching(axis.in), origin + begin * axis.stride};
  }

  Axis axis;
  bool unfolded;
  int64_t count;
};

struct Band {
  int64_t image, slice, top, rows;
};

template <class T>
class Bands {
 public:
  explicit Bands(const ConvolutionJob& job)
      : job(job), down(job.height, false), across(job.width, worth_unfolding(job)) {
    constexpr int64_t kCacheElements = (192 << 10) / sizeof(T);
    planes = job.channels * job.depth.kernel;
    taps = planes * job.height.kernel * job.width.kernel;
    row_pitch = job.width.out + across.halo();
    const int64_t row_elements = checked_product(planes * down.count * across.count, row_pitch);
    const int64_t tallest =
        std::min(kMostPixels / job.width.out, kCacheElements / row_elements - down.halo());
    per_slice = parts_of(job.height.out, std::max({tallest, down.halo(), int64_t{1}}));
    if (job.batch * job.depth.out == 1) {
      per_slice = std::min(job.height.out, round_up(per_slice, thread_count()));
    }
    rows = parts_of(job.height.out, per_slice);
    per_slice = parts_of(job.height.out, rows);

    phase_size = checked_product(rows + down.halo(), row_pitch);
    plane_size = odd_lines<T>(checked_product(phase_size, down.count * across.count));
    packed_size = checked_product(planes, plane_size) + kLanes<T>;
    lay_out_vectors();
    for (int64_t plane = 0; plane < planes; ++plane) {
      for (int64_t y = 0; y < job.height.kernel; ++y) {
        for (int64_t x = 0; x < job.width.kernel; ++x) {
          const int64_t phase = y % down.count * across.count + x % across.count;
          tap_offsets.push_back(plane * plane_size + phase * phase_size +
                                down.shift(y) * row_pitch + across.shift(x));
        }
      }
    }
  }

  int64_t count() const { return job.batch * job.depth.out * per_slice; }

  Band operator[](int64_t i) const {
    const int64_t top = i % per_slice * rows, slice = i / per_slice;
    return {slice / job.depth.out, slice % job.depth.out, top,
            std::min(rows, job.height.out - top)};
  }

  // The band's first output of the group's first filter; the next filter's is filter_pitch() on.
  T* output(const Band& band, int64_t group) const {
    const int64_t filter = (band.image * job.groups + group) * job.filters;
    return static_cast<T*>(job.output) + filter * filter_pitch() + band.slice * job.output_plane() +
           band.top * job.width.out;
  }
  int64_t filter_pitch() const { return job.depth.out * job.output_plane(); }

  int64_t vector_count(const Band& band) const {
    return parts_of((band.rows - 1) * vector_pitch + job.width.out, kLanes<T>);
  }

  // Whether each vector's outputs are neighbours in the tensor, as they are unless it spans a halo.
  bool vectors_are_runs() const {
    return vector_pitch == job.width.out || vector_pitch % kLanes<T> == 0;
  }

  // `packed` must hold zeros, or else another band. Their margins are never written.
  void pack(T* packed, const Band& band, int64_t group) const {
    const auto pads = [](const Axis& axis, int64_t first, int64_t last) {
      return axis.source(first, 0) < 0 || axis.source(last, axis.kernel - 1) >= axis.in;
    };
    if (pads(job.height, band.top, band.top + band.rows - 1) ||
        pads(job.depth, band.slice, band.slice)) {
      std::fill_n(packed, packed_size, T{0});
    }
    const int64_t stride = job.width.stride;
    for_rows(packed, band, group, 0, planes, [stride](T* copy, const T* row, int64_t count) {
      gather_row(copy, row, count, stride);
    });
  }

  // The reverse of `pack`, for planes [first, last): adds the copy into the input.
  void add_unpacked(T* packed, const Band& band, int64_t group, int64_t first, int64_t last) const {
    const int64_t stride = job.width.stride;
    for_rows(packed, band, group, first, last, [stride](const T* copy, T* row, int64_t count) {
      add_to_row(row, copy, count, stride);
    });
  }

  const ConvolutionJob& job;
  const Phases down, across;
  int64_t planes, taps;
  int64_t rows, per_slice;                                 // of a full band; bands per depth slice
  int64_t row_pitch, phase_size, plane_size, packed_size;  // of the copy
  int64_t vector_pitch;                                    // of output rows, in vector order
  std::vector<int64_t> tap_offsets, vector_offsets;        // into the copy

 private:
  static constexpr int64_t kMostPixels = 1024;

  // Lanes that fall in the halo of short rows are wasted once for every filter.
  static bool worth_unfolding(const ConvolutionJob& job) {
    const int64_t width = job.width.out,
                  rows = std::clamp<int64_t>(kMostPixels / width, 1, job.height.out);
    const int64_t pitch =
        std::min(round_up(width, kLanes<T>), width + Phases(job.width, false).halo());
    const int64_t wasted =
        round_up((rows - 1) * pitch + width, kLanes<T>) - round_up(rows * width, kLanes<T>);
    return job.pass != ConvolutionJob::kWeightGradient &&
           wasted * job.filters * job.height.kernel >
               (kMaskedMoves && job.width.stride <= 2 ? 16 : 64) * rows * width;
  }

  // Vectors either start afresh on each output row, or run on through the halo: whichever wastes
  // less.
  void lay_out_vectors() {
    vector_pitch = std::min(round_up(job.width.out, kLanes<T>), row_pitch);
    const int64_t vectors = vector_count({0, 0, 0, rows});
    for (int64_t at = 0; at < vectors * kLanes<T>; at += kLanes<T>) {
      vector_offsets.push_back(at / vector_pitch * row_pitch + at % vector_pitch);
    }
  }

  template <class Body>
  void for_rows(T* packed, const Band& band, int64_t group, int64_t first, int64_t last,
                Body body) const {
    const Axis& depth = job.depth;
    for (int64_t phase = 0; phase < down.count * across.count; ++phase) {
      const auto ys = down.inside(phase / across.count, band.top, band.rows + down.halo());
      const auto xs = across.inside(phase % across.count, 0, row_pitch);
      if (ys.begin >= ys.end || xs.begin >= xs.end) continue;
      for (int64_t plane = first; plane < last; ++plane) {
        const int64_t channel =
            (band.image * job.groups + group) * job.channels + plane / depth.kernel;
        const int64_t z =
            band.slice * depth.stride + plane % depth.kernel * depth.dilation - depth.padding;
        if (z < 0 || z >= depth.in) continue;
        T* source = static_cast<T*>(job.input) + (channel * depth.in + z) * job.input_plane() +
                    ys.source * job.width.in + xs.source;
        T* copy = packed + plane * plane_size + phase * phase_size + xs.begin;
        for (int64_t y = ys.begin; y < ys.end; ++y) {
          body(copy + y * row_pitch, source + (y - ys.begin) * job.height.stride * job.width.in,
               xs.end - xs.begin);
        }
      }
    }
  }
};

}  // namespace
}  // namespace lt::simd
