// The forward pass and the input gradient by Winograd's method, with as few as a quarter of the
// multiplications: at each of a tile's 36 points, the convolution is a matrix product over
// channels. It serves floats only, since its rounding error is some ten times that of direct
// convolution. Weights are transformed on every call, since scripts change them in place.
//
// There are two schedules. Where many tiles use the transformed weights, threads share out blocks
// of tiles. In a deep layer on few pixels, threads share out the weights instead, and transform
// them as they are used.
#include <atomic>

#include "nn/convolution/winograd_guard.h"
#include "nn/convolution/winograd_rows.h"

namespace lt::simd {
namespace {

class Schedules : Correlation {
 public:
  Schedules(const ConvolutionJob& job, const WinogradPlan& plan)
      : Correlation(job, plan), panels_(parts_of(out.channels, kFloats)) {}

  // Returns false if direct convolution must do the work after all.
  bool run() {
    const int64_t tiles = out.count * plan.down.tiles * plan.across.tiles;
    const int64_t weight_bytes = sizeof(float) * plan.products * in.channels * out.channels;
    const int64_t tile_bytes =
        sizeof(float) * kPoints * (plan.variants * in.channels + plan.phases * panel_width());
    const bool deep =
        tiles <= 4 * kDeepTiles || weight_bytes > (tile_bytes > 96 << 10 ? 3 << 20 : 6 << 20);
    const bool shareable = std::max(out.channels / kFloats, tiles / kDeepTiles) >= thread_count();
    deep&& shareable ? by_weights() : by_tiles(weight_bytes, tile_bytes);
    return !has_sparse_weights() && doubts_.mend(*this);
  }

 private:
  static constexpr int64_t kDeepTiles = 64;

  // Masked, pruned or identity kernels see less than their field, so the peaks do not guard them.
  // The odd zero among millions of dense weights is chance.
  bool has_sparse_weights() const { return zeros_ > in.channels * out.channels / 2048; }

  int64_t first_output(int64_t panel) const {
    return std::min(out.channels, panels_.start(panel) * kFloats);
  }
  int64_t panel_width() const { return panels_.vectors(0) * kFloats; }

  void by_tiles(int64_t weight_bytes, int64_t tile_bytes) {
    const PointSets weights(panels_.count * plan.phases, plan.variants, in.channels, panel_width());
    const int64_t groups = parts_of(in.channels, kFloats);
    parallel_for(panels_.count * groups, grain_for(kFloats * plan.products * panel_width()),
                 [&](int64_t begin, int64_t end) {
                   const Scratch<float> taps(tap_room());
                   for (int64_t i = begin; i < end; ++i) {
                     const int64_t panel = i / groups, first = i % groups * kFloats;
                     weights_to_points(weights[panel * plan.phases], first,
                                       std::min(in.channels, first + kFloats), panel, taps.data());
                   }
                 });
    if (has_sparse_weights()) return;
    // Enough tiles to repay a pass over the weights, but no more than the second-level cache holds.
    const int64_t most_tiles = std::clamp<int64_t>((448 << 10) / tile_bytes, 28, 64);
    const Tiling tiling(plan, out.count, most_tiles, thread_count());
    const bool distant = weight_bytes + most_tiles * tile_bytes > (768 << 10);
    parallel_for(tiling.blocks, 1, [&](int64_t begin, int64_t end) {
      const PointSets seen(1, plan.variants, tiling.block_tiles(), in.channels);
      const PointSets products(plan.phases, 1, tiling.block_tiles(), panel_width());
      const Transformer transformer(plan, tiling);
      Watch watch(plan, tiling);
      Ahead later;
      for (int64_t block = begin; block < end; ++block) {
        const int64_t tiles = tiling.for_patches(block, [&](const Patch& patch, int64_t first) {
          inputs_to_points(seen, first, patch, transformer, watch);
        });
        for (int64_t panel = 0; panel < panels_.count; ++panel) {
          later.restart();
          if (tiling.has_whole_rows())
            list_results(later, tiling, block, first_output(panel), first_output(panel + 1));
          if (tiling.has_whole_rows() && panel + 1 == panels_.count && block + 1 < tiling.blocks) {
            tiling.for_patches(block + 1, [&](const Patch& patch, int64_t) {
              list_window(later, plan, in, patch);
            });
          }
          multiply(products, seen, weights[panel * plan.phases], tiles, panel, later, distant);
          write_outputs(products, tiling, block, first_output(panel), first_output(panel + 1),
                        transformer);
        }
      }
    });
  }

  // With many blocks of tiles, each thread takes whole ones, and so waits for no other.
  void by_weights() {
    const int64_t most_tiles = std::max<int64_t>(32, kDeepTiles / plan.phases),
                  threads = thread_count(), chunk = RowProducts::kDepth;
    const bool by_blocks = out.count * plan.down.tiles * plan.across.tiles >= threads * most_tiles;
    const Tiling tiling(plan, out.count, most_tiles, by_blocks ? threads : 1);
    parallel_for(tiling.blocks, by_blocks ? 1 : INT64_MAX, [&](int64_t begin, int64_t end) {
      const PointSets seen(parts_of(in.channels, chunk), plan.variants, tiling.block_tiles(),
                           chunk);
      for (int64_t block = begin; block < end && !has_sparse_weights(); ++block) {
        transform_together(seen, tiling, block, by_blocks ? 1 : threads);
        parallel_for(parts_of(out.channels, kFloats), by_blocks ? INT64_MAX : 1,
                     [&](int64_t first, int64_t last) {
                       multiply_rows(seen, tiling, block, first * kFloats,
                                     std::min(out.channels, last * kFloats));
                     });
      }
    });
  }

  // Takes a vector of outputs and a set of `seen` at a time, while the next weights are fetched.
  void multiply_rows(const Points& seen, const Tiling& tiling, int64_t block, int64_t begin,
                     int64_t end) {
    const int64_t chunk = seen.width, tap_pitch = channel_pitch * kFloats;
    const RowProducts products(plan, tiling.tiles_in(block), tap_pitch);
    const Transformer transformer(plan, tiling);
    const Scratch<float> taps(chunk / kFloats * tap_room());
    Ahead later;
    Peaks zeros{};
    for (int64_t output = begin; output < end; output += kFloats) {
      for (int64_t first = 0; first < in.channels; first += chunk) {
        const int64_t last = std::min(in.channels, first + chunk);
        for (int64_t input = first; input < last; input += kFloats) {
          zeros += gather_taps(&taps[(input - first) * tap_pitch], kernel(input, output),
                               std::min<int64_t>(kFloats, last - input), end - output);
        }
        last < in.channels ? list_weights(later, last, output)
                           : list_weights(later, 0, output + kFloats);
        if (first == 0) list_results(later, tiling, block, output, std::min(end, output + kFloats));
        products.multiply(seen[first / chunk], taps.data(), last - first, first > 0, later);
      }
      write_outputs(products.sums, tiling, block, output, std::min(end, output + kFloats),
                    transformer);
    }
    if (block == 0 && any(zeros)) zeros_ += sum(zeros);
  }

  // So many threads share out the block's rows of tiles.
  void transform_together(const Points& seen, const Tiling& tiling, int64_t block,
                          int64_t threads) {
    std::vector<std::pair<Patch, int64_t>> rows;
    tiling.for_patches(block, [&](const Patch& patch, int64_t first) {
      const int64_t parts = std::min(patch.rows, threads);
      for (int64_t part = 0; part < parts; ++part) {
        const int64_t top = part_start(patch.rows, parts, part),
                      bottom = part_start(patch.rows, parts, part + 1);
        rows.push_back({{patch.image, patch.top + top, patch.left, bottom - top, patch.columns},
                        first + top * patch.columns});
      }
    });
    parallel_parts(rows.size(), std::min<int64_t>(rows.size(), threads),
                   [&](int64_t begin, int64_t end) {
                     const Transformer transformer(plan, tiling);
                     Watch watch(plan, tiling);
                     for (int64_t i = begin; i < end; ++i)
                       inputs_to_points(seen, rows[i].second, rows[i].first, transformer, watch);
                   });
  }

  void inputs_to_points(const Points& seen, int64_t first_tile, const Patch& patch,
                        const Transformer& transformer, Watch& watch) {
    transformer.inputs_to_points(seen, first_tile, in, patch, 0, in.channels, watch.start(),
                                 watch.pitch);
    watch.judge(patch, doubts_);
  }

  void write_outputs(const Points& products, const Tiling& tiling, int64_t block, int64_t begin,
                     int64_t end, const Transformer& transformer) const {
    tiling.for_patches(block, [&](const Patch& patch, int64_t first) {
      transformer.points_to_outputs(out, patch, begin, end, products, first, bias);
    });
  }

  void list_results(Ahead& ahead, const Tiling& tiling, int64_t block, int64_t begin,
                    int64_t end) const {
    tiling.for_patches(block, [&](const Patch& patch, int64_t) {
      list_outputs(ahead, plan, out, patch, begin, end);
    });
  }

  // Lists just the kernels that a turn of multiply_rows reads.
  void list_weights(Ahead& ahead, int64_t input, int64_t output) const {
    ahead.restart();
    if (output >= out.channels) return;
    const int64_t inputs = std::min(RowProducts::kDepth, in.channels - input),
                  outputs = std::min<int64_t>(kFloats, out.channels - output);
    backward ? ahead.add(kernel(input, output), outputs * channel_pitch, inputs, input_pitch)
             : ahead.add(kernel(input, output), inputs * channel_pitch, outputs, output_pitch);
  }

  int64_t tap_room() const { return (kFloats * channel_pitch + kFloats) * kFloats; }

  // Transforms the kernels from up to a vector of inputs to one panel of outputs, into a set for
  // each phase.
  void weights_to_points(const Points& points, int64_t first, int64_t last, int64_t panel,
                         float* taps) {
    const int64_t begin = first_output(panel), end = first_output(panel + 1);
    Peaks zeros{};
    for (int64_t output = begin; output < end; output += kFloats) {
      zeros += gather_taps(taps, kernel(first, output), last - first, end - output);
      const int64_t place = first * points.width + output - begin;
      plan.plain() ? transform_taps<true>(points, place, taps, last - first)
                   : transform_taps<false>(points, place, taps, last - first);
    }
    if (any(zeros)) zeros_ += sum(zeros);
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

  // Meanwhile fetches what is listed in `later`, and the next point's factors if they are distant.
  void multiply(const Points& products, const Points& seen, const Points& weights, int64_t tiles,
                int64_t panel, Ahead& later, bool distant) const {
    const int64_t depth = in.channels, share = parts_of(later.size(), kPoints * plan.phases);
    Ahead ahead;
    Terms terms;
    terms.a_row = seen.width, terms.a_step = 1, terms.b_step = weights.width, terms.depth = depth;
    for (int point = 0; point < kPoints; ++point) {
      for (int phase = 0; phase < plan.phases; ++phase) {
        ahead.restart();
        terms.count = 0;
        for (int variant = 0; variant < plan.variants; ++variant) {
          const WinogradPlan::Part& part = plan.parts[variant][phase];
          if (distant && part.needs(point + 1)) {
            ahead.add(weights[phase].at(point + 1, variant), depth * weights.width);
            if (phase + 1 == plan.phases)
              ahead.add(seen.at(point + 1, variant), tiles * seen.width);
          }
          if (!part.needs(point)) continue;
          terms.a[terms.count] = seen.at(point, variant);
          terms.b[terms.count++] = weights[phase].at(point, variant);
        }
        ahead.with_share_of(later, share, terms.steps(tiles, panels_.vectors(panel)), [&] {
          multiply_panel(products[phase].at(point), products.width, terms, tiles,
                         panels_.vectors(panel) * kFloats, false, ahead);
        });
      }
    }
  }

  const Panels panels_;  // of the outputs
  std::atomic<int64_t> zeros_{0};
  Doubts doubts_;
};

// Returns false if the layer or its data do not suit the method. The result is then still to be
// computed.
bool correlate_by_winograd(void* description) {
  const auto& job = *static_cast<const ConvolutionJob*>(description);
  if (!fits_winograd(job)) return false;
  const WinogradPlan plan(job, job.pass == ConvolutionJob::kInputGradient);
  return suits_winograd(job, plan) && Schedules(job, plan).run();
}
LT_KERNEL(correlate_by_winograd);

}  // namespace
}  // namespace lt::simd
