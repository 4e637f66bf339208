// How a convolution becomes 3x3 correlations of stride 1, which are what Winograd's method does.
//
// Along an axis, the kernel's taps are cut into blocks of three that read evenly spaced inputs:
// five taps are 3 + 2, and four taps of stride 2 are the even two and the odd two. In the input
// gradient, a stride splits the results into phases instead, each with taps of its own. A block
// that lacks its first or last tap needs one point fewer than six, and that point is never
// computed.
#pragma once

#include <vector>

#include "nn/convolution/job.h"

namespace lt::simd {
namespace {

constexpr int kPoints = 36;

struct WinogradAxis {
  static constexpr int kWidestKernel = 9, kLongestStride = 2, kNoTap = -1;

  static bool suits(const Axis& axis) {
    return axis.dilation == 1 && axis.stride <= std::min<int64_t>(kLongestStride, axis.kernel) &&
           axis.kernel <= kWidestKernel && axis.padding < axis.kernel;
  }

  WinogradAxis(const Axis& axis, bool backward)
      : in(backward ? axis.out : axis.in),
        out(backward ? axis.in : axis.out),
        kernel(axis.kernel),
        step(backward ? 1 : axis.stride),
        phases(backward ? axis.stride : 1),
        tiles((out - 1) / (4 * phases) + 1) {
    // Result u of a phase reads, for each tap, input u * step + shift.
    for (int phase = 0; phase < phases; ++phase) {
      first[phase] = kWidestKernel, last[phase] = -kWidestKernel;
      for (int tap = 0; tap < kernel; ++tap) {
        const int64_t distance = backward ? phase + axis.padding - tap : tap - axis.padding;
        shifts[phase][tap] = distance % phases ? kNoShift : static_cast<int>(distance / phases);
        if (shifts[phase][tap] == kNoShift) continue;
        first[phase] = std::min(first[phase], shifts[phase][tap]);
        last[phase] = std::max(last[phase], shifts[phase][tap]);
      }
    }
    begin = *std::min_element(first, first + phases);
    const int end = *std::max_element(last, last + phases) + 1;
    span = end - begin + 3 * step;
    for (int start = begin; start < std::min(begin + step, end); ++start) {
      for (int at = start; at < end; at += 3 * step) add_block(at, at + step >= end);
    }
  }

  // The input that a tap of result `at` reads, or -1 if there is none.
  int64_t source(int64_t at, int tap) const {
    const int shift = shifts[at % phases][tap];
    const int64_t place = at / phases * step + shift;
    return shift != kNoShift && place >= 0 && place < in ? place : -1;
  }

  // The inputs that `count` tiles see.
  int64_t window(int64_t count) const { return 4 * step * (count - 1) + span; }

  struct Block {
    int places[6];  // of its inputs in a tile's window
    int taps[kLongestStride][3];
    unsigned points[kLongestStride], all_points;  // a bit for each that a phase needs; for any
  };

  int64_t in, out;
  int kernel, step, phases;
  int64_t tiles;
  int first[kLongestStride], last[kLongestStride];  // each phase's least and greatest shift
  int begin, span;                                  // of the first tile's window
  int block_count = 0;
  Block blocks[4];

 private:
  static constexpr int kNoShift = INT32_MAX;

  // A lone tap goes in the middle of its block, where it needs four points.
  void add_block(int shift, bool lone) {
    if (lone) shift -= step;
    Block& block = blocks[block_count++] = {};
    for (int j = 0; j < 6; ++j) block.places[j] = std::clamp(shift + j * step - begin, 0, span - 1);
    for (int phase = 0; phase < phases; ++phase) {
      for (int j = 0; j < 3; ++j) {
        const int* found = std::find(shifts[phase], shifts[phase] + kernel, shift + j * step);
        const bool present = found < shifts[phase] + kernel && !(lone && j == 0);
        block.taps[phase][j] = present ? static_cast<int>(found - shifts[phase]) : kNoTap;
        if (present) block.points[phase] |= j == 0 ? 0b011111 : j == 1 ? 0b011110 : 0b111110;
      }
      block.all_points |= block.points[phase];
    }
  }

  int shifts[kLongestStride][kWidestKernel];
};

// Both axes. A variant is a block of each, and a phase a phase of each.
struct WinogradPlan {
  WinogradPlan(const ConvolutionJob& job, bool backward)
      : down(job.height, backward),
        across(job.width, backward),
        variants(down.block_count * across.block_count),
        phases(down.phases * across.phases),
        taps(down.kernel * across.kernel) {
    for (int variant = 0; variant < variants; ++variant) {
      const auto &y = down.blocks[variant / across.block_count],
                 &x = across.blocks[variant % across.block_count];
      seen_points[variant] = square(y.all_points, x.all_points);
      for (int phase = 0; phase < phases; ++phase) {
        const int py = phase / across.phases, px = phase % across.phases;
        Part& part = parts[variant][phase];
        part.points = square(y.points[py], x.points[px]);
        products += __builtin_popcountll(part.points);
        for (int k = 0; k < 9; ++k) {
          const int ty = y.taps[py][k / 3], tx = x.taps[px][k % 3];
          part.taps[k] = ty < 0 || tx < 0 ? WinogradAxis::kNoTap : ty * across.kernel + tx;
        }
      }
    }
  }

  // Whether it is one whole 3x3 kernel of stride 1.
  bool plain() const { return variants == 1 && phases == 1 && products == kPoints; }

  // The 3x3 kernel between a variant and a phase.
  struct Part {
    uint64_t points;  // a bit for each that it needs
    int taps[9];
    bool needs(int point) const { return points >> point & 1; }
  };

  WinogradAxis down, across;
  int variants, phases, taps;
  int products = 0;  // for one tile, input channel and output channel
  uint64_t seen_points[16];
  Part parts[16][4];

 private:
  static uint64_t square(unsigned rows, unsigned columns) {
    uint64_t points = 0;
    for (int y = 0; y < 6; ++y) points |= uint64_t{rows >> y & 1 ? columns : 0} << 6 * y;
    return points;
  }
};

}  // namespace
}  // namespace lt::simd
