// The forward pass and the input gradient by Winograd's method, with as few as a quarter of the
// multiplications: at each of a tile's 36 points, the convolution is a matrix product over
// channels. It serves floats only, since its rounding error is some ten times that of direct
// convolution.
//
// There are two schedules. Where many tiles use the transformed weights, threads share out blocks
// of tiles. In a deep layer on few pixels, threads share out the weights instead, and transform
// them as they are used.
#include "nn/convolution/winograd_rows.h"
#include "nn/convolution/winograd_weights.h"

namespace lt::simd {
namespace {

class Schedules : Weights {
 public:
  using Weights::Weights;

  // Returns false if direct convolution must do the work after all.
  bool run() {
    const int64_t tiles = out.count * plan.down.tiles * plan.across.tiles;
    const int64_t weight_bytes = sizeof(float) * plan.products * in.channels * out.channels;
    const int64_t tile_bytes =
        sizeof(float) * kPoints * (plan.variants * in.channels + plan.phases * panel_width());
    const bool has_few_tiles = kMultipliesByRows ? tiles <= 4 * kDeepTiles
                                                 : tiles <= kDeepTiles && weight_bytes > 512 << 10;
    const bool is_deep =
        has_few_tiles || weight_bytes > (tile_bytes > 96 << 10 ? 3 << 20 : 6 << 20);
    const int64_t shares = std::max(
        out.channels / (kMultipliesByRows ? kFloats : kTileWidth<float>), tiles / kDeepTiles);
    (is_deep && shares >= thread_count()) ? by_weights() : by_tiles(weight_bytes, tile_bytes);
    return !has_sparse_weights() && doubts_.mend(*this);
  }

 private:
  static constexpr int64_t kDeepTiles = 64;

  Channels outputs_of(int64_t panel) const {
    return all_outputs_.from(panels_.start(panel) * kFloats, panels_.vectors(panel) * kFloats);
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
                     count_zeros(weights_to_points(weights[panel * plan.phases], first,
                                                   all_inputs_.from(first, kFloats),
                                                   outputs_of(panel), taps.data()));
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
          if (tiling.has_whole_rows()) list_results(later, tiling, block, outputs_of(panel));
          if (tiling.has_whole_rows() && panel + 1 == panels_.count && block + 1 < tiling.blocks) {
            tiling.for_patches(block + 1, [&](const Patch& patch, int64_t) {
              list_window(later, plan, in, patch);
            });
          }
          multiply(products, seen, weights[panel * plan.phases], tiles, panel, in.channels, false,
                   later, distant);
          write_outputs(products, tiling, block, outputs_of(panel), transformer);
        }
      }
    });
  }

  // With many blocks of tiles, each thread takes whole ones, and so waits for no other.
  void by_weights() {
    const int64_t most_tiles = std::max<int64_t>(32, kDeepTiles / plan.phases),
                  threads = thread_count(),
                  chunk = kMultipliesByRows             ? RowProducts::kDepth
                          : plan.products > 2 * kPoints ? 16
                                                        : 32;
    const bool by_blocks = out.count * plan.down.tiles * plan.across.tiles >= threads * most_tiles;
    const Tiling tiling(plan, out.count, most_tiles, by_blocks ? threads : 1);
    if (!kMultipliesByRows && !by_blocks) make_panels_divisible(threads);
    const int64_t shares = kMultipliesByRows ? parts_of(out.channels, kFloats) : panels_.count;
    parallel_for(tiling.blocks, by_blocks ? 1 : INT64_MAX, [&](int64_t begin, int64_t end) {
      const PointSets seen(parts_of(in.channels, chunk), plan.variants, tiling.block_tiles(),
                           chunk);
      for (int64_t block = begin; block < end && !has_sparse_weights(); ++block) {
        transform_together(seen, tiling, block, by_blocks ? 1 : threads);
        parallel_for(shares, by_blocks ? INT64_MAX : 1, [&](int64_t first, int64_t last) {
          const Peaks zeros = kMultipliesByRows ? multiply_rows(seen, tiling, block, first, last)
                                                : multiply_panels(seen, tiling, block, first, last);
          if (block == 0) count_zeros(zeros);
        });
      }
    });
  }

  // Narrower panels cost less than a thread that waits for the last one.
  void make_panels_divisible(int64_t threads) {
    const int64_t vectors = panels_.start(panels_.count), count = round_up(panels_.count, threads);
    if (vectors < 2 * count || panels_.count > 4 * threads) return;
    panels_.count = count, panels_.narrow = vectors / count, panels_.wider = vectors % count;
  }

  // Lists the weights that follow a turn's, in which `outputs` took `inputs`.
  void list_next_turn(Ahead& ahead, Channels inputs, Channels outputs, int64_t chunk) const {
    ahead.restart();
    inputs.last < in.channels ? list_weights(ahead, all_inputs_.from(inputs.last, chunk), outputs)
                              : list_weights(ahead, all_inputs_.from(0, chunk),
                                             all_outputs_.from(outputs.last, outputs.count()));
  }

  // Takes panels [begin, end), each a set of `seen` at a time. Returns the weights' zeros.
  Peaks multiply_panels(const Points& seen, const Tiling& tiling, int64_t block, int64_t begin,
                        int64_t end) const {
    const int64_t chunk = seen.width, tiles = tiling.tiles_in(block);
    const PointSets weights(plan.phases, plan.variants, chunk, panel_width());
    const PointSets products(plan.phases, 1, tiles, panel_width());
    const Transformer transformer(plan, tiling);
    const Scratch<float> taps(tap_room());
    Ahead later;
    Peaks zeros{};
    for (int64_t panel = begin; panel < end; ++panel) {
      for (int64_t first = 0; first < in.channels; first += chunk) {
        const Channels inputs = all_inputs_.from(first, chunk);
        zeros += weights_to_points(weights, 0, inputs, outputs_of(panel), taps.data());
        list_next_turn(later, inputs, outputs_of(panel), chunk);
        multiply(products, seen[first / chunk], weights, tiles, panel, inputs.count(), first > 0,
                 later, false);
      }
      write_outputs(products, tiling, block, outputs_of(panel), transformer);
    }
    return zeros;
  }

  // The same for vectors of outputs, with no store of transformed weights.
  Peaks multiply_rows(const Points& seen, const Tiling& tiling, int64_t block, int64_t begin,
                      int64_t end) const {
    const int64_t chunk = seen.width, tap_pitch = channel_pitch * kFloats;
    const RowProducts products(plan, tiling.tiles_in(block), tap_pitch);
    const Transformer transformer(plan, tiling);
    const Scratch<float> taps(chunk / kFloats * tap_room());
    Ahead later;
    Peaks zeros{};
    for (int64_t vector = begin; vector < end; ++vector) {
      const Channels outputs = all_outputs_.from(vector * kFloats, kFloats);
      for (int64_t first = 0; first < in.channels; first += chunk) {
        const Channels inputs = all_inputs_.from(first, chunk);
        for (int64_t input = first; input < inputs.last; input += kFloats) {
          zeros += gather_taps(&taps[(input - first) * tap_pitch], kernel(input, outputs.first),
                               inputs.from(input, kFloats).count(), outputs.count());
        }
        list_next_turn(later, inputs, outputs, chunk);
        if (first == 0) list_results(later, tiling, block, outputs);
        products.multiply(seen[first / chunk], taps.data(), inputs.count(), first > 0, later);
      }
      write_outputs(products.sums, tiling, block, outputs, transformer);
    }
    return zeros;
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

  void write_outputs(const Points& products, const Tiling& tiling, int64_t block, Channels outputs,
                     const Transformer& transformer) const {
    tiling.for_patches(block, [&](const Patch& patch, int64_t first) {
      transformer.points_to_outputs(out, patch, outputs.first, outputs.last, products, first, bias);
    });
  }

  void list_results(Ahead& ahead, const Tiling& tiling, int64_t block, Channels outputs) const {
    tiling.for_patches(block, [&](const Patch& patch, int64_t) {
      list_outputs(ahead, plan, out, patch, outputs.first, outputs.last);
    });
  }

  // Meanwhile fetches what is listed in `later`, and the next point's factors if they are distant.
  void multiply(const Points& products, const Points& seen, const Points& weights, int64_t tiles,
                int64_t panel, int64_t depth, bool add, Ahead& later, bool distant) const {
    const int64_t share = parts_of(later.size(), kPoints * plan.phases);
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
        if (terms.count == 0 && add) continue;
        ahead.with_share_of(later, share, terms.steps(tiles, panels_.vectors(panel)), [&] {
          multiply_panel(products[phase].at(point), products.width, terms, tiles,
                         panels_.vectors(panel) * kFloats, add, ahead);
        });
      }
    }
  }

  const Channels all_inputs_{0, in.channels}, all_outputs_{0, out.channels};
  Panels panels_{parts_of(out.channels, kFloats)};  // of the outputs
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
