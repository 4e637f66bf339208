// Keeps each result of Winograd's method to its own receptive field. The method mixes a tile's
// whole 6x6 window, so its rounding error follows the window's largest value: that would bury the
// results that see only far smaller ones, turn exact zeros into noise, and spread a NaN. Such
// results are found as the tiles are transformed, and computed again directly.
#pragma once

#include <cstring>
#include <vector>

#include "nn/convolution/job.h"
#include "nn/convolution/rows.h"
#include "nn/convolution/winograd_tiles.h"
#include "ops/blas.h"

namespace lt::simd {
namespace {

// If more than one result in this many is in doubt, direct convolution is the quicker repair.
constexpr int64_t kFewDoubts = 8;

// The largest magnitude, over all channels, in the 3x3 field of each output.
class FieldPeaks {
 public:
  // Each of `sets` sets of channels may be noted by a thread of its own.
  FieldPeaks(int64_t batch, const Images<float>& out, int64_t sets)
      : batch_(batch),
        sets_(sets),
        rows_(round_up(out.height, 4)),
        pitch_(round_up(out.width, std::max(4, kLanes<float>))),
        out_(out),
        peaks_(checked_product(sets * batch, rows_ * pitch_)) {}

  // `window` has the peak of each pixel that the patch sees.
  void note(int64_t set, const Patch& patch, const Peak* window) const {
    const int64_t width = 4 * patch.columns;
    for (int64_t x = 0; x < width; x += kLanes<Peak>) {
      const auto across = [&](int64_t y) LT_LAMBDA {
        const Peak* at = window + y * kPeakPitch + x;
        return max(max(load(at), load(at + 1)), load(at + 2));
      };
      Peaks above = across(0), level = across(1);
      for (int64_t y = 0; y < 4 * patch.rows; ++y) {
        const Peaks below = across(y + 2);
        Peak* to = row(set, patch.image, 4 * patch.top + y) + 4 * patch.left + x;
        store_part(reinterpret_cast<float*>(to), Vec<float>(max(max(above, level), below)),
                   std::min<int64_t>(kLanes<Peak>, width - x));
        above = std::exchange(level, below);
      }
    }
  }

  // Calls doubt(image, y, x, whether the field is all zeros) for each output in doubt, in rows of
  // tiles [begin, end) of the batch.
  template <class Doubt>
  void find(int64_t begin, int64_t end, Doubt doubt) const {
    // A field may be 2^6 times weaker than its window. From 2^100, the transforms could overflow.
    constexpr Peak kLeeway = 6 << 23, kTooLarge = (127 + 100) << 23;
    constexpr auto order = std::make_integer_sequence<int, kLanes<Peak>>{};
    for (int64_t i = begin; i < end; ++i) {
      const int64_t image = i / (rows_ / 4), top = i % (rows_ / 4) * 4;
      const int height = static_cast<int>(std::min<int64_t>(4, out_.height - top));
      for (int64_t x = 0; x < out_.width; x += kLanes<Peak>) {
        const Peak noted = std::min<int64_t>(kLanes<Peak>, round_up(out_.width, 4) - x);
        Peaks field[4] = {}, window{}, suspect[4], any_suspect{};
        for (int y = 0; y < 4; ++y) {
          for (int64_t set = 0; set < sets_; ++set) {
            const auto* from = reinterpret_cast<const float*>(row(set, image, top + y) + x);
            field[y] = max(field[y], Peaks(load_part(from, noted)));
          }
          window = max(window, field[y]);
        }
        window = max(window, shuffle(window, window, [](int lane) { return lane ^ 1; }, order));
        window = max(window, shuffle(window, window, [](int lane) { return lane ^ 2; }, order));
        const Peaks inside = first_lanes<float>(std::min<int64_t>(kLanes<Peak>, out_.width - x));
        for (int y = 0; y < height; ++y) {
          suspect[y] = inside & ((window - field[y] > kLeeway) | (window >= kTooLarge) |
                                 ((field[y] == 0) & (window != 0)));
          any_suspect |= suspect[y];
        }
        if (!any(any_suspect)) continue;
        for (int y = 0; y < height; ++y) {
          for (int lane = 0; lane < kLanes<Peak>; ++lane) {
            if (suspect[y][lane]) doubt(image, top + y, x + lane, field[y][lane] == 0);
          }
        }
      }
    }
  }

  int64_t tile_rows() const { return batch_ * rows_ / 4; }

 private:
  Peak* row(int64_t set, int64_t image, int64_t y) const {
    return &peaks_[((set * batch_ + image) * rows_ + y) * pitch_];
  }

  const int64_t batch_, sets_, rows_, pitch_;
  const Images<float> out_;
  const Scratch<Peak> peaks_;
};

struct Pixel {
  int64_t image, y, x;
};

// The forward pass or the input gradient, for which inputs and outputs change places and the kernel
// is turned half a turn.
struct CorrelationView {
  const ConvolutionJob& job;
  Images<float> in, out;
  bool backward;
  int64_t top = backward ? 2 - job.height.padding : job.height.padding;
  int64_t left = backward ? 2 - job.width.padding : job.width.padding;

  float bias(int64_t output) const {
    return job.bias ? static_cast<const float*>(job.bias)[output] : 0;
  }
  float& result(const Pixel& at, int64_t output) const {
    return out.channel(at.image, output)[at.y * out.width + at.x];
  }
};

// The weights as [output][input][tap], in the order of a field's pixels.
inline Tensor weights_by_output(const CorrelationView& view) {
  const Tensor matrix(LT_FLOAT, {view.out.channels, view.in.channels * 9});
  const auto* from = static_cast<const float*>(view.job.weight);
  float* to = matrix.data<float>();
  if (!view.backward) return std::copy_n(from, matrix.numel(), to), matrix;
  for (int64_t i = 0; i < view.in.channels; ++i) {
    for (int64_t o = 0; o < view.out.channels; ++o, from += 9) {
      std::reverse_copy(from, from + 9, to + (o * view.in.channels + i) * 9);
    }
  }
  return matrix;
}

inline void compute_directly(const CorrelationView& view, const std::vector<Pixel>& pixels) {
  constexpr int64_t kAtOnce = 64;
  const Images<float>& in = view.in;
  const Tensor weights = weights_by_output(view);
  const int64_t count = pixels.size();
  parallel_for(parts_of(count, kAtOnce), 1, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * kAtOnce; first < std::min(count, end * kAtOnce);
         first += kAtOnce) {
      const int64_t taken = std::min(kAtOnce, count - first);
      const Tensor fields(LT_FLOAT, {taken, in.channels * 9});
      const Tensor sums(LT_FLOAT, {taken, view.out.channels});
      for (int64_t i = 0; i < taken * 9; ++i) {
        const Pixel& at = pixels[first + i / 9];
        const int64_t y = at.y + i % 9 / 3 - view.top, x = at.x + i % 3 - view.left;
        const bool inside = y >= 0 && y < in.height && x >= 0 && x < in.width;
        float* to = fields.data<float>() + i / 9 * in.channels * 9 + i % 9;
        for (int64_t c = 0; c < in.channels; ++c) {
          to[9 * c] = inside ? in.channel(at.image, c)[y * in.width + x] : 0;
        }
      }
      gemm(sums, 0, 1, fields, weights.transpose(0, 1));
      const float* sum = sums.data<float>();
      for (int64_t i = first; i < first + taken; ++i) {
        for (int64_t o = 0; o < view.out.channels; ++o) {
          view.result(pixels[i], o) = *sum++ + view.bias(o);
        }
      }
    }
  });
}

// Mends the outputs in doubt. Returns false if there are too many.
inline bool mend_outputs(const CorrelationView& view, const FieldPeaks& peaks) {
  const int64_t rows = peaks.tile_rows(), parts = part_count(rows, grain_for(16 * view.out.width));
  std::vector<std::vector<Pixel>> found(parts);
  parallel_tasks(parts, [&](int64_t part) {
    peaks.find(part_start(rows, parts, part), part_start(rows, parts, part + 1),
               [&](int64_t image, int64_t y, int64_t x, bool empty) {
                 if (!empty) return found[part].push_back({image, y, x});
                 for (int64_t o = 0; o < view.out.channels; ++o) {
                   view.result({image, y, x}, o) = view.bias(o);
                 }
               });
  });
  std::vector<Pixel>& all = found[0];
  for (int64_t part = 1; part < parts; ++part) {
    all.insert(all.end(), found[part].begin(), found[part].end());
  }
  if (kFewDoubts * static_cast<int64_t>(all.size()) > view.job.batch * view.out.plane()) {
    return false;
  }
  if (!all.empty()) compute_directly(view, all);
  return true;
}

// Which kernels' gradients are in doubt, given their nine taps and the peak of their 36 sums. The
// taps' rounding error is near 2^-25 of that peak, and an ordinary tap is near 2^-8 of it. One at
// the level of the error may be an exact zero; several well below the ordinary mean that a huge
// value has cancelled.
LT_INLINE Peaks doubtful_kernels(const float* taps, Peaks peak) {
  const Vec<float> noise = Vec<float>(peak) * 0x1p-21f, faint = Vec<float>(peak) * 0x1p-14f;
  Peaks doubtful = peak >= (127 + 120) << 23, faint_taps{};
  for (int k = 0; k < 9; ++k) {
    const Vec<float> size = abs(load(taps + k * kLanes<float>));
    doubtful |= size < noise;
    faint_taps -= size < faint;
  }
  return doubtful | (faint_taps >= 3);
}

// Adds one kernel's gradient, as plain sums of products.
inline void add_kernel_directly(const ConvolutionJob& job, const Images<float>& in,
                                const Images<float>& out, int64_t filter, int64_t channel) {
  constexpr int lanes = kLanes<float>;
  const int64_t pitch = out.width + 2;
  std::vector<float> padded(pitch * (out.height + 2));
  double totals[9] = {};
  for (int64_t image = 0; image < job.batch; ++image) {
    for (int64_t y = 0; y < in.height; ++y) {
      copy_row(&padded[(y + job.height.padding) * pitch + job.width.padding],
               in.channel(image, channel) + y * in.width, in.width);
    }
    Vec<float> sums[9] = {};
    for (int64_t x = 0; x < out.width; x += lanes) {
      const int64_t count = std::min<int64_t>(lanes, out.width - x);
      for (int64_t y = 0; y < out.height; ++y) {
        const Vec<float> factor = load_part(out.channel(image, filter) + y * out.width + x, count);
        unrolled<9>([&](int k) LT_LAMBDA {
          sums[k] =
              fma(factor, load_part(&padded[(y + k / 3) * pitch + x + k % 3], count), sums[k]);
        });
      }
    }
    for (int k = 0; k < 9; ++k) totals[k] += sum(sums[k]);
  }
  float* kernel = static_cast<float*>(job.weight) + (filter * in.channels + channel) * 9;
  for (int k = 0; k < 9; ++k) kernel[k] += static_cast<float>(job.scale * totals[k]);
}

// Adds the gradients of the kernels that `doubtful`, which is [filter][channel], marks.
inline void add_doubtful_kernels(const ConvolutionJob& job, const Images<float>& in,
                                 const Images<float>& out, const char* doubtful) {
  const int64_t count = in.channels * out.channels;
  std::vector<int64_t> kernels;
  for (const char* at = doubtful;
       (at = static_cast<const char*>(std::memchr(at, 1, doubtful + count - at))); ++at) {
    kernels.push_back(at - doubtful);
  }
  if (2 * kFewDoubts * static_cast<int64_t>(kernels.size()) <= count) {
    return parallel_for(
        kernels.size(), grain_for(4 * job.batch * out.plane()), [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            add_kernel_directly(job, in, out, kernels[i] / in.channels, kernels[i] % in.channels);
          }
        });
  }
  static const auto directly = tuned<void(void*)>("convolve_directly");
  const Scratch<float> exact(9 * count);
  std::fill_n(exact.data(), 9 * count, 0.0f);
  ConvolutionJob apart = job;
  apart.weight = exact.data();
  directly(&apart);
  for (const int64_t kernel : kernels) {
    for (int64_t k = 9 * kernel; k < 9 * kernel + 9; ++k) {
      static_cast<float*>(job.weight)[k] += exact[k];
    }
  }
}

}  // namespace
}  // namespace lt::simd
