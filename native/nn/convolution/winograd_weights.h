// Reads a layer's kernels for Winograd's method, with outputs for lanes. They are read on every
// call, since scripts change them in place.
#pragma once

#include <atomic>

#include "nn/convolution/winograd_guard.h"

namespace lt::simd {
namespace {

// Inputs or outputs [first, last).
struct Channels {
  int64_t first, last;

  int64_t count() const { return last - first; }
  // Up to `most` of them, from `start` on.
  Channels from(int64_t start, int64_t most) const { return {start, std::min(last, start + most)}; }
};

class Weights : public Correlation {
 public:
  using Correlation::Correlation;

 protected:
  // Masked, pruned or identity kernels see less than their field, so the peaks do not guard them.
  // The odd zero among millions of dense weights is chance.
  bool has_sparse_weights() const { return zeros_ > in.channels * out.channels / 2048; }

  // Each kernel's `zeros` must be counted once.
  void count_zeros(Peaks zeros) {
    if (any(zeros)) zeros_ += sum(zeros);
  }

  // For the taps of a vector of inputs.
  int64_t tap_room() const { return (kFloats * channel_pitch + kFloats) * kFloats; }

  void list_weights(Ahead& ahead, Channels inputs, Channels outputs) const {
    if (outputs.count() <= 0) return;
    const float* start = kernel(inputs.first, outputs.first);
    backward ? ahead.add(start, outputs.count() * channel_pitch, inputs.count(), input_pitch)
             : ahead.add(start, inputs.count() * channel_pitch, outputs.count(), output_pitch);
  }

  // Transforms kernels into the rows from `row` on, of a set for each phase. Returns their zeros.
  Peaks weights_to_points(const Points& points, int64_t row, Channels inputs, Channels outputs,
                          float* taps) const {
    Peaks zeros{};
    for (int64_t input = inputs.first; input < inputs.last; input += kFloats) {
      const int64_t count = inputs.from(input, kFloats).count();
      for (int64_t output = outputs.first; output < outputs.last; output += kFloats) {
        zeros += gather_taps(taps, kernel(input, output), count, outputs.last - output);
        const int64_t place = (row + input - inputs.first) * points.width + output - outputs.first;
        plan.plain() ? transform_taps<true>(points, place, taps, count)
                     : transform_taps<false>(points, place, taps, count);
      }
    }
    return zeros;
  }

  // Copies kernels as [input][tap], `channel_pitch` taps apart, with outputs for lanes. Returns
  // each lane's count of squares that have a zero.
  [[gnu::noinline]] Peaks gather_taps(float* taps, const float* from, int64_t inputs,
                                      int64_t outputs) const {
    const int64_t runs = backward ? inputs : 1;
    const int64_t length = backward ? plan.taps : (inputs - 1) * channel_pitch + plan.taps;
    Peaks zeros{};
    for (int64_t run = 0; run < runs; ++run, from += input_pitch, taps += channel_pitch * kFloats) {
      for (int64_t k = 0; k < length; k += kFloats) {
        const int64_t count = std::min<int64_t>(kFloats, length - k);
        Floats square[kFloats];
        load_square(square, from + k, output_pitch, outputs, count, 1.0f);
        Peaks least[2] = {peaks_of(square[0]), peaks_of(square[1])};
        unrolled<kFloats - 2>(
            [&](int i) LT_LAMBDA { least[i % 2] = min(least[i % 2], peaks_of(square[i + 2])); });
        zeros -= min(least[0], least[1]) == 0;
        transpose<float>(square);
        unrolled<kFloats>([&](int i) LT_LAMBDA { store(taps + (k + i) * kFloats, square[i]); });
      }
    }
    return zeros;
  }

 private:
  template <bool Plain>
  [[gnu::noinline]] void transform_taps(const Points& points, int64_t place, const float* taps,
                                        int64_t inputs) const {
    const int64_t point_pitch = points.point_pitch, width = points.width,
                  tap_pitch = channel_pitch * kFloats;
    for (int variant = 0; variant < plan.variants; ++variant) {
      for (int phase = 0; phase < plan.phases; ++phase) {
        const WinogradPlan::Part part = plan.parts[variant][phase];
        float* const first = points[phase].at(0, variant) + place;
        for (int64_t i = 0; part.points && i < inputs; ++i) {
          float* to = first + i * width;
          transform<WeightsToPoints>(
              [&](int y, int x) LT_LAMBDA {
                const int tap = part.taps[3 * y + x];
                return Plain || tap >= 0 ? load(taps + i * tap_pitch + tap * kFloats) : Floats{};
              },
              [&](int y, int x, Floats value) LT_LAMBDA {
                float* point = advance(to, point_pitch);
                if (Plain || is_inner(y, x) || part.needs(6 * y + x)) store(point, value);
              });
        }
      }
    }
  }

  std::atomic<int64_t> zeros_{0};
};

}  // namespace
}  // namespace lt::simd
