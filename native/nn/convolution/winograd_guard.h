// Keeps each output of Winograd's method to its own receptive field. The method mixes a tile's
// whole window, so its rounding error follows the window's largest value: that would bury the
// outputs that see only far smaller ones, turn exact zeros into noise, and spread a NaN. Such
// outputs are found as the tiles are transformed, and computed again directly.
#pragma once

#include <mutex>
#include <tuple>
#include <vector>

#include "nn/convolution/rows.h"
#include "nn/convolution/winograd_tiles.h"
#include "ops/blas.h"

namespace lt::simd {
namespace {

// The forward pass or the input gradient, for which inputs and outputs change places.
struct Correlation {
  Correlation(const ConvolutionJob& job, const WinogradPlan& plan)
      : job(job),
        plan(plan),
        backward(job.pass == ConvolutionJob::kInputGradient),
        in(job, !backward, true),
        out(job, backward, false),
        bias(static_cast<const float*>(job.bias)),
        channel_pitch(job.depth.kernel * plan.taps),
        input_pitch(backward ? job.channels * channel_pitch : channel_pitch),
        output_pitch(backward ? channel_pitch : job.channels * channel_pitch) {}

  const float* kernel(int64_t input, int64_t output) const {
    const int64_t z = input / in.per_slice, slice = backward ? job.depth.kernel - 1 - z : z;
    return static_cast<const float*>(job.weight) + input % in.per_slice * input_pitch +
           output * output_pitch + slice * plan.taps;
  }

  const ConvolutionJob& job;
  const WinogradPlan& plan;
  const bool backward;
  const Images in, out;
  const float* const bias;
  const int64_t channel_pitch, input_pitch, output_pitch;  // between kernels
};

// The outputs to compute again. Any thread may add to them.
class Doubts {
 public:
  struct Pixel {
    int64_t image, y, x;
    bool empty;  // its field is all zeros
  };

  void add(const std::vector<Pixel>& found) {
    const std::lock_guard<std::mutex> guard(lock_);
    for (const Pixel& pixel : found) (pixel.empty ? empty_ : buried_).push_back(pixel);
  }

  // Returns false if there are so many that direct convolution is the quicker repair.
  bool mend(const Correlation& work) {
    constexpr int64_t kFewDoubts = 8;
    const Images& out = work.out;
    if (kFewDoubts * int64_t(buried_.size()) > out.count * out.height * out.width) return false;
    parallel_for(out.channels, grain_for(4 * empty_.size()), [&](int64_t begin, int64_t end) {
      for (const Pixel& at : empty_) {
        float* to = out.channel(at.image, 0) + at.y * out.width + at.x;
        for (int64_t c = begin; c < end; ++c) to[c * out.pitch] = work.bias ? work.bias[c] : 0;
      }
    });
    std::sort(buried_.begin(), buried_.end(), [](const Pixel& a, const Pixel& b) {
      return std::tie(a.image, a.y, a.x) < std::tie(b.image, b.y, b.x);
    });
    if (!buried_.empty()) compute_directly(work);
    return true;
  }

 private:
  // Each field becomes a row of a matrix, which multiplies the weights.
  void compute_directly(const Correlation& work) const {
    constexpr int64_t kAtOnce = 64;
    const Images &in = work.in, &out = work.out;
    const int64_t taps = work.plan.taps, count = buried_.size();
    const Tensor weights(LT_FLOAT, {out.channels, in.channels * taps});
    float* const kernels = weights.data<float>();
    for (int64_t i = 0; i < in.channels; ++i) {
      const float* from = work.kernel(i, 0);
      for (int64_t o = 0; o < out.channels; ++o) {
        copy_row(kernels + (o * in.channels + i) * taps, from + o * work.output_pitch, taps);
      }
    }
    parallel_tasks(parts_of(count, kAtOnce), [&](int64_t task) {
      const Pixel* pixels = &buried_[task * kAtOnce];
      const int64_t taken = std::min(kAtOnce, count - task * kAtOnce);
      const Tensor fields(LT_FLOAT, {taken, in.channels * taps}),
          sums(LT_FLOAT, {taken, out.channels});
      for (int64_t i = 0; i < taken; ++i)
        gather_field(fields.data<float>() + i * fields.size[1], work, pixels[i]);
      multiply({sums, fields, weights.transpose(0, 1), 0, 1, nullptr, work.bias});
      const float* sum = sums.data<float>();
      for (const Pixel* at = pixels; at < pixels + taken; ++at) {
        float* to = out.channel(at->image, 0) + at->y * out.width + at->x;
        for (int64_t c = 0; c < out.channels; ++c) to[c * out.pitch] = *sum++;
      }
    });
  }

  static void gather_field(float* field, const Correlation& work, const Pixel& at) {
    const WinogradPlan& plan = work.plan;
    const Images& in = work.in;
    for (int64_t first = 0; first < in.channels; first += in.per_slice) {
      const float* plane = in.channel(at.image, first);
      for (int tap = 0; tap < plan.taps; ++tap) {
        const int64_t y = plan.down.source(at.y, tap / plan.across.kernel);
        const int64_t x = plan.across.source(at.x, tap % plan.across.kernel);
        for (int64_t c = 0; c < in.per_slice; ++c) {
          field[(first + c) * plan.taps + tap] =
              plane && y >= 0 && x >= 0 ? plane[c * in.pitch + y * in.width + x] : 0;
        }
      }
    }
  }

  std::mutex lock_;
  std::vector<Pixel> empty_, buried_;
};

// One thread's search for doubts, in the largest magnitude that each pixel has in any channel.
class Watch {
 public:
  Watch(const WinogradPlan& plan, const Tiling& tiling)
      : pitch(round_up(plan.across.window(tiling.patch_columns), kFloats) + 2 * kFloats),
        plan_(plan),
        size_(pitch * plan.down.window(tiling.patch_rows)),
        peaks_((1 + plan.across.phases) * size_ + kFloats) {}

  // Where the next patch's peaks go, `pitch` to a row.
  Peak* start() const {
    std::fill_n(peaks_.data(), size_, 0);
    return peaks_.data();
  }

  void judge(const Patch& patch, Doubts& doubts) {
    spread_along_rows(patch);
    for (int64_t ty = 0; ty < patch.rows; ++ty) {
      for (int64_t u = 0; u < 4 * patch.columns; u += kFloats) judge_tiles(patch, ty, u);
    }
    if (!found_.empty()) doubts.add(found_);
    found_.clear();
  }

  const int64_t pitch;

 private:
  Peak* along_row(int phase, int64_t y) const { return &peaks_[(1 + phase) * size_ + y * pitch]; }

  // For each row of the window and each output of a phase, the peak of its field's columns.
  void spread_along_rows(const Patch& patch) const {
    const WinogradAxis& across = plan_.across;
    const int64_t rows = plan_.down.window(patch.rows), count = 4 * patch.columns;
    for (int phase = 0; phase < across.phases; ++phase) {
      for (int64_t y = 0; y < rows; ++y) {
        const auto field = [&](int64_t x) LT_LAMBDA {
          const Peak* at = &peaks_[y * pitch + x - across.begin];
          Peaks peak{};
          for (int shift = across.first[phase]; shift <= across.last[phase]; ++shift)
            peak = max(peak, load(at + shift));
          return peak;
        };
        for (int64_t u = 0; u < count; u += kFloats) {
          store(along_row(phase, y) + u,
                across.step == 1 ? field(u) : evens(field(2 * u), field(2 * u + kFloats)));
        }
      }
    }
  }

  // Judges the tiles of one row whose outputs, in each phase, are a vector from `u` on.
  void judge_tiles(const Patch& patch, int64_t ty, int64_t u) {
    // A field may be 2^6 times weaker than its window. From 2^100, the transforms could overflow.
    constexpr Peak kLeeway = 6 << 23, kTooLarge = (127 + 100) << 23;
    const WinogradAxis &down = plan_.down, &across = plan_.across;
    Peaks fields[8][2], window{}, weakest = broadcast(INT32_MAX);
    const int64_t top = 4 * down.phases * (patch.top + ty),
                  left = across.phases * (4 * patch.left + u);
    const int rows = static_cast<int>(std::min<int64_t>(4 * down.phases, down.out - top));
    const auto columns = [&](int phase) {
      return std::min<int64_t>(
          {kFloats, 4 * patch.columns - u, parts_of(across.out - left - phase, across.phases)});
    };
    for (int phase = 0; phase < across.phases; ++phase) {
      const Peaks inside = first_lanes<float>(columns(phase));
      for (int y = 0; y < 4 * down.phases; ++y) {
        const int row_phase = down.phases > 1 && y % 2;
        const int64_t origin = (4 * ty + (down.phases > 1 ? y / 2 : y)) * down.step - down.begin;
        Peaks field{};
        for (int shift = down.first[row_phase]; shift <= down.last[row_phase]; ++shift) {
          field = max(field, load(along_row(phase, origin + shift) + u));
        }
        window = max(window, fields[y][phase] = field);
        if (y < rows) weakest = inside ? min(weakest, field) : weakest;
      }
    }
    window = max(window, shuffle(window, window, [](int lane) { return lane ^ 1; }, kOrder));
    window = max(window, shuffle(window, window, [](int lane) { return lane ^ 2; }, kOrder));
    const auto in_doubt = [&](Peaks field) {
      return (window - field > kLeeway) | (window >= kTooLarge) | ((field == 0) & (window != 0));
    };
    if (!any(in_doubt(weakest))) return;
    for (int y = 0; y < rows; ++y) {
      for (int phase = 0; phase < across.phases; ++phase) {
        const Peaks field = fields[y][phase], doubtful = in_doubt(field);
        for (int64_t lane = 0, count = columns(phase); lane < count; ++lane) {
          if (!doubtful[lane]) continue;
          found_.push_back(
              {patch.image, top + y, left + lane * across.phases + phase, field[lane] == 0});
        }
      }
    }
  }

  static constexpr auto kOrder = std::make_integer_sequence<int, kFloats>{};

  const WinogradPlan& plan_;
  const int64_t size_;
  const Scratch<Peak> peaks_;
  std::vector<Doubts::Pixel> found_;
};

}  // namespace
}  // namespace lt::simd
