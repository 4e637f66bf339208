// Finds the taps of a weight gradient that are exactly zero, as many are between sparse planes: at
// no pixel are both the gradient and what the tap sees anything but zero.
#pragma once

#include "nn/convolution/winograd_tiles.h"

namespace lt::simd {
namespace {

// Each channel of either side has a bit for each pixel of the padded inputs. An output's bit is
// that of its first tap, so any other tap is a shift.
class Support {
 public:
  Support(const ConvolutionJob& job, const Images& in, const Images& out)
      : inputs_(in.channels),
        row_bits_(job.width.in + 2 * job.width.padding),
        image_bits_(row_bits_ * (job.height.in + 2 * job.height.padding)),
        words_(round_up(parts_of(out.count * image_bits_, 64), kLanes<uint64_t>)),
        pitch_(words_ + job.height.kernel * row_bits_ / 64 + 2),
        bits_(checked_product(in.channels + out.channels, pitch_)) {
    const int64_t corner = job.height.padding * row_bits_ + job.width.padding;
    parallel_for(in.channels + out.channels, grain_for(64 * words_),
                 [&](int64_t begin, int64_t end) {
                   std::fill_n(&bits_[begin * pitch_], (end - begin) * pitch_, 0);
                   for (int64_t i = begin; i < end; ++i) {
                     i < inputs_ ? mark(&bits_[i * pitch_], in, i, corner, 1, 1)
                                 : mark(&bits_[i * pitch_], out, i - inputs_, 0, job.height.stride,
                                        job.width.stride);
                   }
                 });
  }

  bool is_empty(int64_t filter, int64_t channel, int64_t tap_y, int64_t tap_x) const {
    const int64_t shift = tap_y * row_bits_ + tap_x, low = shift % 64;
    const uint64_t *lit = &bits_[(inputs_ + filter) * pitch_],
                   *seen = &bits_[channel * pitch_ + shift / 64];
    Vec<uint64_t> both{};
    for (int64_t i = 0; i < words_; i += kLanes<uint64_t>) {
      both |= load(lit + i) & (load(seen + i) >> low | load(seen + i + 1) << 1 << (63 - low));
    }
    return !any(both);
  }

 private:
  // Puts a zero bit after each of sixteen.
  static uint64_t spaced(uint64_t bits) {
    bits = (bits | bits << 8) & 0x00ff00ff, bits = (bits | bits << 4) & 0x0f0f0f0f;
    bits = (bits | bits << 2) & 0x33333333;
    return (bits | bits << 1) & 0x55555555;
  }

  void mark(uint64_t* bits, const Images& images, int64_t c, int64_t corner, int64_t down,
            int64_t across) const {
    const int64_t width = images.width, height = images.height, row_step = down * row_bits_;
    for (int64_t image = 0; image < images.count; ++image) {
      const float* row = images.channel(image, c);
      for (int64_t y = 0, start = image * image_bits_ + corner; row && y < height;
           ++y, row += width, start += row_step) {
        for (int64_t x = 0; x < width; x += kFloats) {
          uint64_t lit = lane_bits(load_part(row + x, std::min<int64_t>(kFloats, width - x)) != 0);
          if (across > 1) lit = spaced(lit);
          const uint64_t at = start + x * across;
          bits[at / 64] |= lit << at % 64;
          bits[at / 64 + 1] |= lit >> 1 >> (63 - at % 64);
        }
      }
    }
  }

  const int64_t inputs_, row_bits_, image_bits_, words_, pitch_;
  const Scratch<uint64_t> bits_;
};

}  // namespace
}  // namespace lt::simd
