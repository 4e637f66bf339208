// Winograd's products for a deep layer on few tiles, where storing the 36 points of each kernel
// would cost more than their use. A row of six points is made in registers from three values, and
// multiplies a few tiles at once. The lanes are outputs.
#pragma once

#include "nn/convolution/winograd_tiles.h"

namespace lt::simd {
namespace {

// One thread's sums for a vector of outputs.
class RowProducts {
 public:
  // The inputs that are taken at once, and so the width of `seen`.
  static constexpr int64_t kDepth = 64;

  RowProducts(const WinogradPlan& plan, int64_t tiles, int64_t tap_pitch)
      : sums(plan.phases, 1, tiles, kFloats),
        plan_(plan),
        tiles_(tiles),
        tap_pitch_(tap_pitch),
        values_(6 * kRowPitch) {}

  // Multiplies `depth` inputs, whose kernels are in `taps` as [input][tap]. Meanwhile fetches what
  // is listed in `ahead`.
  void multiply(const Points& seen, const float* taps, int64_t depth, bool add,
                Ahead& ahead) const {
    const int64_t steps = plan_.products / 6 * parts_of(tiles_, kTiles) * depth;
    int64_t pause = 1;
    while (pause < 15 && (2 * pause + 2) * ahead.size() <= steps) pause = 2 * pause + 1;
    for (int phase = 0; phase < plan_.phases; ++phase) {
      for (int variant = 0; variant < plan_.variants; ++variant) {
        const WinogradPlan::Part& part = plan_.parts[variant][phase];
        const bool adds = add || variant > 0;
        if (part.points) transform_columns(part, taps, depth);
        for (int y = 0; y < 6; ++y) {
          const bool needed = part.needs(6 * y + 1);
          if (!needed && adds) continue;
          const Row row{sums[phase].at(6 * y),
                        seen.at(6 * y, variant),
                        &values_[y * kRowPitch],
                        sums.point_pitch,
                        seen.point_pitch,
                        needed ? depth : 0,
                        pause,
                        kFactors[y],
                        adds};
          multiply_row(row, part.needs(6 * y), part.needs(6 * y + 5), ahead);
        }
      }
    }
  }

  const PointSets sums;  // a set for each phase

 private:
  static constexpr int kTiles = (kRegisters - 4) / 6;
  static constexpr int64_t kRowPitch = (3 * kDepth + 1) * kFloats;

  // The matrix G is `spread` and then these factors, which are left until the sums are complete.
  static constexpr double kFactors[6] = {0.25, -1.0 / 6, -1.0 / 6, 1.0 / 24, 1.0 / 24, 1};

  template <class Put>
  LT_INLINE static void spread(Floats a, Floats b, Floats c, Put put) {
    put(0, a), put(5, c);
    const Floats near = a + c, far = scaled_add(4, c, a), twice = b + b;
    put(1, near + b), put(2, near - b), put(3, far + twice), put(4, far - twice);
  }

  struct Row {
    float* sums;
    const float *seen, *values;
    int64_t sum_pitch, seen_pitch, depth;
    int64_t pause;  // one less than the steps from one fetch to the next, a power of two
    double factor;
    bool add;
  };

  // Makes the values [row][input][3].
  [[gnu::noinline]] void transform_columns(const WinogradPlan::Part part, const float* taps,
                                           int64_t depth) const {
    const int64_t pitch = tap_pitch_;
    for (float *to = values_.data(), *end = to + 3 * kFloats * depth; to < end; to += 3 * kFloats) {
      const float* const from = advance(taps, pitch);
      const auto tap = [&](int k) LT_LAMBDA {
        return part.taps[k] < 0 ? Floats{} : load(from + part.taps[k] * kFloats);
      };
      unrolled<3>([&](int x) LT_LAMBDA {
        spread(tap(x), tap(3 + x), tap(6 + x), [&](int y, Floats value) LT_LAMBDA {
          store(to + y * kRowPitch + x * kFloats, value);
        });
      });
    }
  }

  void multiply_row(const Row& row, bool first_point, bool last_point, Ahead& ahead) const {
    for (int64_t tile = 0, count; tile < tiles_; tile += count) {
      count = next_tile_rows(tiles_ - tile, kTiles);
      with_constant<kTiles>(count, [&](auto tiles) LT_LAMBDA {
        constexpr int n = decltype(tiles)::value;
        (first_point
             ? (last_point ? multiply_tiles<n, 0, 6> : multiply_tiles<n, 0, 5>)
             : (last_point ? multiply_tiles<n, 1, 6> : multiply_tiles<n, 1, 5>))(row, tile, ahead);
      });
    }
  }

  // The row's points [First, End) get products, and the others zeros.
  template <int Tiles, int First, int End>
  [[gnu::noinline]] static void multiply_tiles(const Row& row, int64_t tile, Ahead& ahead) {
    Floats sums[6][Tiles] = {};
    const float *seen[6], *values = row.values;
    unrolled<6>([&](int x)
                    LT_LAMBDA { seen[x] = opaque(row.seen + x * row.seen_pitch + tile * kDepth); });
    uintptr_t *run = ahead.next, *const end = ahead.end;
    const int64_t pause = row.pause, depth = row.depth, pitch = row.sum_pitch;
#pragma GCC unroll 1
    for (int64_t k = 0; k < depth; k = opaque(k + 1), values += 3 * kFloats) {
      if (!(k & pause) && run < end) Ahead::fetch(*run++);
      spread(load(values), load(values + kFloats), load(values + 2 * kFloats),
             [&](int x, Floats point) LT_LAMBDA {
               if (x < First || x >= End) return;
               unrolled<Tiles>([&](int t) LT_LAMBDA {
                 sums[x][t] = fma(broadcast(seen[x][k + t * kDepth]), point, sums[x][t]);
               });
             });
    }
    ahead.next = run;
    const bool add = row.add;
    const double row_factor = row.factor;
    float* first = row.sums + tile * kFloats;
    unrolled<6>([&](int x) LT_LAMBDA {
      float* const to = advance(first, pitch);
      if (add && (x < First || x >= End)) return;
      unrolled<Tiles>([&](int t) LT_LAMBDA {
        store(to + t * kFloats, scaled_add(kFactors[x] * row_factor, sums[x][t],
                                           add ? load(to + t * kFloats) : Floats{}));
      });
    });
  }

  const WinogradPlan& plan_;
  const int64_t tiles_, tap_pitch_;
  const Scratch<float> values_;
};

}  // namespace
}  // namespace lt::simd
