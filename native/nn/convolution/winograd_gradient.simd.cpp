// The weight gradient by Winograd's method. Products are summed over tiles as points, with filters
// for rows and channels for lanes, and the sums become taps at the end.
//
// A kernel's taps share their rounding error, which follows the largest of its 36 sums. A tap that
// is lost in it, such as an exact zero or the neighbour of a huge one, is computed again directly.
#include <array>
#include <atomic>
#include <mutex>

#include "nn/convolution/rows.h"
#include "nn/convolution/winograd_support.h"

namespace lt::simd {
namespace {

class WeightGradient {
 public:
  WeightGradient(const ConvolutionJob& job, const WinogradPlan& plan)
      : job_(job),
        plan_(plan),
        in_(job, true, true),
        out_(job, false, false),
        pitch_(job.depth.kernel * plan.taps) {}

  // Each thread sums over blocks of tiles. That suits layers whose sums stay in the cache.
  void by_tiles(int64_t sum_bytes) {
    const int64_t tile_bytes =
        sizeof(float) * kPoints * (plan_.variants * in_.channels + out_.channels);
    const int64_t most_tiles = std::clamp<int64_t>((512 << 10) / tile_bytes, 32, 64);
    const Tiling tiling(plan_, out_.count, most_tiles, thread_count());
    const int64_t parts = fine_part_count(tiling.blocks, 1, sums_per_thread(sum_bytes));
    const int64_t width = std::min<int64_t>(kChannels, round_up(in_.channels, kFloats)),
                  chunks = parts_of(in_.channels, width);
    const PointSets sums(parts * chunks, plan_.variants, out_.channels, width);
    const bool distant = sum_bytes + most_tiles * tile_bytes > (768 << 10);
    parallel_tasks(parts, [&](int64_t part) {
      const PointSets seen(chunks, plan_.variants, tiling.block_tiles(), width);
      const PointSets gradient(1, 1, tiling.block_tiles(), out_.channels);
      const Transformer transformer(plan_, tiling);
      const int64_t begin = part_start(tiling.blocks, parts, part),
                    end = part_start(tiling.blocks, parts, part + 1);
      Ahead later;
      for (int64_t block = begin; block < end; ++block) {
        const int64_t tiles = tiling.for_patches(block, [&](const Patch& patch, int64_t first) {
          transformer.inputs_to_points(seen, first, in_, patch, 0, in_.channels);
          transformer.outputs_to_points(gradient, first, out_, patch, 0, out_.channels);
        });
        later.restart();
        if (tiling.has_whole_rows() && block + 1 < tiling.blocks) {
          tiling.for_patches(block + 1, [&](const Patch& patch, int64_t) {
            list_window(later, plan_, in_, patch);
            list_outputs(later, plan_, out_, patch, 0, out_.channels);
          });
        }
        for (int64_t chunk = 0; chunk < chunks; ++chunk) {
          multiply(sums[part * chunks + chunk], gradient, seen[chunk], out_.channels,
                   in_.channels - chunk * width, tiles, block > begin, later, distant);
        }
      }
    });
    parallel_for(out_.channels, grain_for(parts * in_.channels * plan_.products),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t chunk = 0; chunk < chunks; ++chunk) {
                     for (int64_t part = 1; part < parts; ++part)
                       add_sums(sums[chunk], sums[part * chunks + chunk], begin, end);
                     add_to_kernels(sums[chunk], begin, begin, end, chunk * width);
                   }
                 });
    mend();
  }

  // All the tiles' points are kept, and threads share out the weights.
  void by_weights() {
    const int64_t tiles = out_.count * plan_.down.tiles * plan_.across.tiles;
    const int64_t across = parts_of(in_.channels, kChannels),
                  down = parts_of(out_.channels, kFilters);
    const PointSets seen(across, plan_.variants, tiles, kChannels),
        gradient(down, 1, tiles, kFilters);
    const Tiling tiling(plan_, out_.count, tiles, 1);
    parallel_tasks(across + down, [&](int64_t task) {
      const Transformer transformer(plan_, tiling);
      const int64_t first = task < across ? task * kChannels : (task - across) * kFilters;
      for (int64_t block = 0, done = 0; block < tiling.blocks; ++block) {
        done += tiling.for_patches(block, [&](const Patch& patch, int64_t tile) {
          task < across ? transformer.inputs_to_points(seen, done + tile, in_, patch, first,
                                                       std::min(in_.channels, first + kChannels))
                        : transformer.outputs_to_points(gradient, done + tile, out_, patch, first,
                                                        std::min(out_.channels, first + kFilters));
        });
      }
    });
    parallel_for(across * down, 1, [&](int64_t begin, int64_t end) {
      const PointSets sums(1, plan_.variants, kFilters, kChannels);
      Ahead later;
      for (int64_t i = begin; i < end; ++i) {
        const int64_t c = i / down * kChannels, channels = std::min(kChannels, in_.channels - c);
        const int64_t f = i % down * kFilters, filters = std::min(kFilters, out_.channels - f);
        later.restart();
        later.add(kernel(f, c), channels * pitch_, filters, job_.channels * pitch_);
        multiply(sums, gradient[i % down], seen[i / down], filters, channels, tiles, false, later,
                 true);
        add_to_kernels(sums, 0, f, f + filters, c);
      }
    });
    mend();
  }

 private:
  static constexpr int64_t kChannels = kTileWidth<float>, kFilters = 48;

  float* kernel(int64_t filter, int64_t c) const {
    return static_cast<float*>(job_.weight) +
           (filter * job_.channels + c % job_.channels) * pitch_ + c / job_.channels * plan_.taps;
  }

  // Meanwhile fetches what is listed in `later` and, if they are distant, the next point's
  // operands.
  void multiply(const Points& sums, const Points& gradient, const Points& seen, int64_t filters,
                int64_t channels, int64_t tiles, bool add, Ahead& later, bool distant) const {
    const int64_t share = parts_of(later.size(), plan_.products);
    Ahead ahead;
    Terms terms;
    terms.count = 1, terms.a_row = 1, terms.a_step = gradient.width, terms.b_step = seen.width,
    terms.depth = tiles;
    for (int point = 0; point < kPoints; ++point) {
      for (int variant = 0; variant < plan_.variants; ++variant) {
        const WinogradPlan::Part& part = plan_.parts[variant][0];
        if (!part.needs(point)) continue;
        ahead.restart();
        if (distant && part.needs(point + 1)) {
          ahead.add(seen.at(point + 1, variant), tiles * seen.width);
          if (variant == 0) ahead.add(gradient.at(point + 1), tiles * gradient.width);
          if (add) ahead.add(sums.at(point + 1, variant), filters * sums.width);
        }
        terms.a[0] = gradient.at(point), terms.b[0] = seen.at(point, variant);
        ahead.with_share_of(later, share,
                            terms.steps(filters, std::min(channels, seen.width) / kFloats), [&] {
                              multiply_panel(sums.at(point, variant), sums.width, terms, filters,
                                             std::min(channels, seen.width), add, ahead);
                            });
      }
    }
  }

  void add_sums(const Points& total, const Points& more, int64_t begin, int64_t end) const {
    for (int point = 0; point < kPoints; ++point) {
      for (int variant = 0; variant < plan_.variants; ++variant) {
        if (!plan_.parts[variant][0].needs(point)) continue;
        float* to = total.at(point, variant, begin);
        map_run((end - begin) * total.width, [](auto a, auto b) { return a + b; }, to, to,
                more.at(point, variant, begin));
      }
    }
  }

  // Adds rows of `sums`, from `row` on, to the kernels of filters [begin, end) and the channels
  // from `first` on. Taps in doubt are noted instead.
  void add_to_kernels(const Points& sums, int64_t row, int64_t begin, int64_t end, int64_t first) {
    constexpr int kMostTaps = WinogradAxis::kWidestKernel * WinogradAxis::kWidestKernel;
    const int count = plan_.taps;
    std::vector<float*> doubts;
    for (int64_t f = begin; f < end; ++f, ++row) {
      for (int64_t c = first; c < std::min(in_.channels, first + sums.width); c += kFloats) {
        const int64_t channels = std::min<int64_t>(kFloats, in_.channels - c);
        float taps[(kMostTaps + kFloats) * kFloats], by_kernel[(kMostTaps + 1) * kFloats],
            *to = kernel(f, c);
        for (int variant = 0; variant < plan_.variants; ++variant) {
          const float* from = sums.at(0, variant, row) + (c - first);
          (this->*(plan_.plain() ? &WeightGradient::points_to_taps<true>
                                 : &WeightGradient::points_to_taps<false>))(
              taps, from, sums.point_pitch, plan_.parts[variant][0], to, channels, doubts);
        }
        // Where a vector is longer than a kernel, each store's surplus is overwritten by the next.
        for (int next = 0; next < count; next += kFloats) {
          const int k = std::max(0, std::min(next, count - kFloats));
          transpose_block(by_kernel + k, count, taps + k * kFloats, kFloats);
        }
        const int64_t runs = pitch_ == count ? 1 : channels;
        for (int64_t run = 0; run < runs; ++run, to += pitch_) {
          map_run(
              count * channels / runs, [](auto a, auto b) { return a + b; }, to, to,
              by_kernel + run * count);
        }
      }
    }
    if (doubts.empty()) return;
    const std::lock_guard<std::mutex> guard(lock_);
    doubts_.insert(doubts_.end(), doubts.begin(), doubts.end());
  }

  // The rounding error is near 2^-25 of the largest sum, and an ordinary tap near 2^-8 of it. A tap
  // at the level of the error may be an exact zero; several well below the ordinary mean that a
  // huge value has cancelled.
  template <bool Plain>
  [[gnu::noinline]] void points_to_taps(float* taps, const float* from, int64_t point_pitch,
                                        const WinogradPlan::Part& part, float* kernels,
                                        int64_t channels, std::vector<float*>& doubts) {
    Peaks peak{}, faint_taps{};
    Floats values[9], least = broadcast(std::numeric_limits<float>::infinity());
    const uint64_t needed = part.points;
    transform_points<PointsToWeights>(
        from, point_pitch, [&](int y, int x, Floats value) LT_LAMBDA { values[3 * y + x] = value; },
        [&](int y, int x, const float* point) LT_LAMBDA {
          if (!Plain && !is_inner(y, x) && !(needed >> (6 * y + x) & 1)) return Floats{};
          peak = max(peak, peaks_of(load(point)));
          return load(point);
        });
    const Floats noise = Floats(peak) * 0x1p-21f, faint = Floats(peak) * 0x1p-14f;
    const float scale = static_cast<float>(job_.scale);
    unrolled<9>([&](int k) LT_LAMBDA {
      if (!Plain && part.taps[k] < 0) return;
      least = min(abs(values[k]), least);
      faint_taps -= abs(values[k]) < faint;
      store(taps + part.taps[k] * kFloats, scale * values[k]);
    });
    const Peaks wild = peak >= (127 + 120) << 23;
    const Peaks suspect =
        (wild | (least < noise) | (faint_taps >= 3)) & first_lanes<float>(channels);
    if (!any(suspect)) return;
    for (int lane = 0; lane < channels; ++lane) {
      if (wild[lane]) has_wild_sums_ = true;
      for (int k = 0; suspect[lane] && k < 9; ++k) {
        if (part.taps[k] < 0 || !(wild[lane] || std::abs(values[k][lane]) < faint[lane])) continue;
        taps[part.taps[k] * kFloats + lane] = 0;
        doubts.push_back(kernels + lane * pitch_ + part.taps[k]);
      }
    }
  }

  // One tap's gradient, as a plain sum of products. It leaves out the padding.
  double sum_directly(int64_t index, const Support* support) const {
    const Axis &down = job_.height, &across = job_.width;
    const int64_t tap = index % plan_.taps, filter = index / pitch_ / job_.channels;
    const int64_t c = index % pitch_ / plan_.taps * job_.channels + index / pitch_ % job_.channels;
    if (support && support->is_empty(filter, c, tap / across.kernel, tap % across.kernel)) return 0;
    const auto [top, bottom, dy] = reach(down, tap / across.kernel);
    const auto [left, right, dx] = reach(across, tap % across.kernel);
    const int64_t seen_step = down.stride * across.in, step = across.out;
    const bool strided = across.stride > 1;
    double total = 0;
    for (int64_t image = 0; top < bottom && image < out_.count; ++image) {
      const float *plane = in_.channel(image, c), *gradients = out_.channel(image, filter);
      Floats sums{};
      for (int64_t x = left; plane && x < right; x += kFloats) {
        const int64_t count = std::min<int64_t>(kFloats, right - x);
        const float* seen = plane + top * seen_step + dy * across.in + x * across.stride + dx;
        for (int64_t y = top; y < bottom; ++y, seen += seen_step) {
          sums += load_part(gradients + y * step + x, count) *
                  (strided ? load_evens(seen, count) : load_part(seen, count));
        }
      }
      total += sum(sums);
    }
    return total;
  }

  // The outputs [first, last) whose tap lies inside the input, and where that of output 0 lies.
  static std::array<int64_t, 3> reach(const Axis& axis, int64_t tap) {
    const int64_t shift = axis.source(0, tap);
    return {shift < 0 ? parts_of(-shift, axis.stride) : 0,
            std::min(axis.out, parts_of(axis.in - shift, axis.stride)), shift};
  }

  // Where there are many doubts, or infinities, the whole gradient is computed directly.
  void mend() const {
    constexpr int64_t kFewDoubts = 8;
    float* const weights = static_cast<float*>(job_.weight);
    const int64_t count = job_.filters * job_.channels * pitch_;
    if (!has_wild_sums_ && kFewDoubts * int64_t(doubts_.size()) <= count) {
      const auto add_sums = [&](const Support* support) {
        parallel_for(doubts_.size(), grain_for(2 * job_.batch * out_.pitch),
                     [&](int64_t begin, int64_t end) {
                       for (int64_t i = begin; i < end; ++i)
                         *doubts_[i] +=
                             float(job_.scale * sum_directly(doubts_[i] - weights, support));
                     });
      };
      if (int64_t(doubts_.size()) <= 2 * (in_.channels + out_.channels)) return add_sums(nullptr);
      const Support support(job_, in_, out_);
      return add_sums(&support);
    }
    static const auto directly = tuned<void(void*)>("convolve_directly");
    const Scratch<float> exact(count);
    std::fill_n(exact.data(), count, 0.0f);
    ConvolutionJob apart = job_;
    apart.weight = exact.data();
    directly(&apart);
    for (float* tap : doubts_) *tap += exact[tap - weights];
  }

  const ConvolutionJob& job_;
  const WinogradPlan& plan_;
  const Images in_, out_;
  const int64_t pitch_;  // between kernels
  std::mutex lock_;
  std::vector<float*> doubts_;
  std::atomic<bool> has_wild_sums_{false};
};

// Returns false, having done nothing, if the layer does not suit the method.
bool add_weight_gradient_by_winograd(void* description) {
  const auto& job = *static_cast<const ConvolutionJob*>(description);
  if (!fits_winograd(job)) return false;
  const WinogradPlan plan(job, false);
  if (!suits_winograd(job, plan)) return false;
  const int64_t sum_bytes =
      sizeof(float) * plan.products * job.depth.kernel * job.channels * job.filters;
  if (sum_bytes <= 2560 << 10) {
    WeightGradient(job, plan).by_tiles(sum_bytes);
    return true;
  }
  // A few images at a time have enough tiles to repay a pass over the weights.
  const int64_t tiles = job.depth.out * plan.down.tiles * plan.across.tiles;
  const int64_t turns =
      parts_of(job.batch, std::max<int64_t>(1, (plan.variants > 1 ? 128 : 256) / tiles));
  for (int64_t turn = 0; turn < turns; ++turn) {
    const int64_t first = part_start(job.batch, turns, turn);
    ConvolutionJob some = job;
    some.batch = part_start(job.batch, turns, turn + 1) - first;
    some.input =
        static_cast<float*>(job.input) + first * job.channels * job.depth.in * job.input_plane();
    some.output =
        static_cast<float*>(job.output) + first * job.filters * job.depth.out * job.output_plane();
    WeightGradient(some, plan).by_weights();
  }
  return true;
}
LT_KERNEL(add_weight_gradient_by_winograd);

}  // namespace
}  // namespace lt::simd
