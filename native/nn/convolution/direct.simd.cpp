// Direct convolution, for any kernel, stride, dilation and grouping. All three passes run register
// tiles over the bands of bands.h, which stay in the cache.
#include "nn/convolution/bands.h"

namespace lt::simd {
namespace {

template <class T>
int64_t band_grain(const Bands<T>& bands) {
  return grain_for(bands.taps * bands.job.filters / 8 * bands.rows * bands.job.width.out + 1024);
}

// Where a vector of outputs goes.
struct Place {
  int64_t offset, count;
};

// Filters down the tile, pixels across it.
template <class T, int Rows, int Vectors>
[[gnu::noinline]] void forward_tile(const Bands<T>& bands, const T* packed, const int64_t* vectors,
                                    const T* weight, const T* bias, T* out, int64_t out_pitch,
                                    const Place* places) {
  const int64_t taps = bands.taps, *offsets = bands.tap_offsets.data();
  const T* pixels[Vectors];
  unrolled<Vectors>([&](int v) LT_LAMBDA { pixels[v] = packed + vectors[v]; });
  Tile<T, Rows, Vectors> tile;
  tile.each([&](int r, int v, Vec<T>&) LT_LAMBDA {
    __builtin_prefetch(out + r * out_pitch + places[v].offset + kLanes<T> - 1, 0, 2);
  });
  tile.accumulate(
      taps, [&](int r, int64_t k) { return weight[r * taps + k]; },
      [&](int v, int64_t k) { return load(pixels[v] + offsets[k]); });
  if (bias) tile.each([&](int r, int, Vec<T>& sum) LT_LAMBDA { sum += bias[r]; });
  unrolled<Vectors>([&](int v) LT_LAMBDA {
    T* to = out + places[v].offset;
    const int64_t count = places[v].count;
    if (!kMaskedMoves && count == kLanes<T>) {
      return unrolled<Rows>([&](int r)
                                LT_LAMBDA { store(advance(to, out_pitch), tile.sums[r][v]); });
    }
    unrolled<Rows>([&](int r)
                       LT_LAMBDA { store_part(advance(to, out_pitch), tile.sums[r][v], count); });
  });
}

template <class T>
void forward_band(const Bands<T>& bands, const Band& band, int64_t group, const T* packed, T* spare,
                  Place* places) {
  const ConvolutionJob& job = bands.job;
  const T* weight = static_cast<const T*>(job.weight) + group * job.filters * bands.taps;
  const T* bias = job.bias ? static_cast<const T*>(job.bias) + group * job.filters : nullptr;
  const bool in_place = bands.vectors_are_runs();
  const int64_t vectors = bands.vector_count(band), width = job.width.out;
  const int64_t pitch = in_place ? bands.filter_pitch() : vectors * kLanes<T>;
  for (int64_t v = 0, at = 0; v < vectors; at += places[v++].count) {
    const int64_t left = bands.vector_pitch == width ? band.rows * width - at : width - at % width;
    places[v] = {at, in_place ? std::min<int64_t>(kLanes<T>, left) : kLanes<T>};
  }
  T* output = bands.output(band, group);
  const Panels panels(vectors);
  for (int64_t f = 0, rows; f < job.filters; f += rows) {
    rows = next_tile_rows(job.filters - f, tile_rows(panels.vectors(0)));
    for (int64_t panel = 0; panel < panels.count; ++panel) {
      const int64_t v = panels.start(panel);
      with_tile_shape(rows, panels.vectors(panel), [&](auto height, auto wide) LT_LAMBDA {
        forward_tile<T, decltype(height)::value, decltype(wide)::value>(
            bands, packed, &bands.vector_offsets[v], weight + f * bands.taps,
            bias ? bias + f : nullptr, in_place ? output + f * pitch : spare, pitch, places + v);
      });
    }
    for (int64_t r = 0; !in_place && r < rows; ++r) {
      for (int64_t y = 0; y < band.rows; ++y) {
        copy_row(output + (f + r) * bands.filter_pitch() + y * width,
                 spare + r * pitch + y * bands.vector_pitch, width);
      }
    }
  }
}

template <class T>
void forward(const Bands<T>& bands) {
  const ConvolutionJob& job = bands.job;
  const int64_t vectors = bands.vector_offsets.size();
  parallel_for(bands.count() * job.groups, band_grain(bands), [&](int64_t begin, int64_t end) {
    const Scratch<T> packed(bands.packed_size), spare(kTallestTile * vectors * kLanes<T>);
    const Scratch<Place> places(vectors);
    std::fill_n(packed.data(), bands.packed_size, T{0});
    for (int64_t i = begin; i < end; ++i) {
      const Band band = bands[i / job.groups];
      bands.pack(packed.data(), band, i % job.groups);
      forward_band(bands, band, i % job.groups, packed.data(), spare.data(), places.data());
    }
  });
}

// A tap's place in the packed copy, and its weight for each filter.
template <class T>
struct ScatterTap {
  int64_t offset;
  const T* weights;
};

// Taps down the tile, pixels across it: the forward pass transposed, so each sum is added to where
// the forward pass read.
template <class T, int Rows, int Vectors>
[[gnu::noinline]] void scatter_tile(T* packed, const ScatterTap<T>* taps, const int64_t* vectors,
                                    int64_t filters, const T* panel, Ahead& ahead) {
  Tile<T, Rows, Vectors> tile;
  tile.accumulate(
      filters, [&](int r) LT_LAMBDA { return taps[r].weights; }, 1, panel, kTileWidth<T>, ahead);
  T* pixels[Vectors];
  unrolled<Vectors>([&](int v) LT_LAMBDA { pixels[v] = packed + vectors[v]; });
  tile.each([&](int r, int v, Vec<T> sum) LT_LAMBDA {
    T* to = pixels[v] + taps[r].offset;
    store(to, load(to) + sum);
  });
}

// The weights as [group][tap][filter].
template <class T>
class TransposedWeights {
 public:
  explicit TransposedWeights(const Bands<T>& bands)
      : bands_(bands),
        pitch_(odd_lines<T>(bands.job.filters)),
        values_(bands.job.groups * bands.taps * pitch_) {
    const int64_t filters = bands.job.filters, taps = bands.taps,
                  squares = parts_of(taps, kLanes<T>);
    parallel_for(bands.job.groups * squares, grain_for(filters * kLanes<T>),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t i = begin; i < end; ++i) {
                     const int64_t group = i / squares, k = i % squares * kLanes<T>;
                     const T* weight =
                         static_cast<const T*>(bands.job.weight) + group * filters * taps;
                     for (int64_t f = 0; f < filters; f += kLanes<T>) {
                       transpose_block<true>(&values_[(group * taps + k) * pitch_ + f], pitch_,
                                             weight + f * taps + k, taps, filters - f, taps - k);
                     }
                   }
                 });
  }

  // The taps of planes [first, last) of a group. Neighbours in this order write to different rows,
  // so no load waits for a store that it half overlaps.
  std::vector<ScatterTap<T>> taps(int64_t group, int64_t first, int64_t last) const {
    constexpr int64_t kPlanesAtOnce = 2 * kTallestTile;
    const int64_t height = bands_.job.height.kernel, width = bands_.job.width.kernel;
    std::vector<ScatterTap<T>> taps;
    for (; first < last; first += kPlanesAtOnce) {
      for (int64_t turn = 0; turn < height * width; ++turn) {
        for (int64_t plane = first; plane < std::min(last, first + kPlanesAtOnce); ++plane) {
          const int64_t tap = (plane * height + turn % height) * width + turn / height;
          taps.push_back({bands_.tap_offsets[tap], &values_[(group * bands_.taps + tap) * pitch_]});
        }
      }
    }
    return taps;
  }

 private:
  const Bands<T>& bands_;
  const int64_t pitch_;
  const Scratch<T> values_;
};

template <class T>
void scatter_band(const Bands<T>& bands, const Band& band, int64_t group,
                  const std::vector<ScatterTap<T>>& taps, T* packed, T* panel) {
  const ConvolutionJob& job = bands.job;
  const T* gradient = bands.output(band, group);
  const Panels panels(bands.vector_count(band));
  Ahead ahead;
  for (int64_t i = 0; i < panels.count; ++i) {
    const int64_t v = panels.start(i), lanes = panels.vectors(i) * kLanes<T>;
    // The gradient of these pixels for every filter, with zeros in the lanes that are no output.
    for (int64_t lane = 0; lane < lanes;) {
      const int64_t y = (v * kLanes<T> + lane) / bands.vector_pitch;
      const int64_t x = (v * kLanes<T> + lane) % bands.vector_pitch;
      const bool real = y < band.rows && x < job.width.out;
      const int64_t count = std::min<int64_t>(
          {kLanes<T>, lanes - lane, (real ? job.width.out : bands.vector_pitch) - x});
      const T* from = real ? gradient + y * job.width.out + x : gradient;
      for (int64_t f = 0; f < job.filters; ++f, from += bands.filter_pitch()) {
        T* to = panel + f * kTileWidth<T> + lane;
        if (count == kLanes<T>) {
          store(to, real ? load(from) : Vec<T>{});
        } else {
          store_part(to, real ? load_part(from, count) : Vec<T>{}, count);
        }
      }
      lane += count;
    }
    // The next panel's gradient follows this one's, in the next band too.
    const int64_t end = v * kLanes<T> + lanes,
                  x = std::min(job.width.out, end % bands.vector_pitch);
    ahead.restart();
    ahead.add(gradient +
                  std::min(band.rows * job.width.out, end / bands.vector_pitch * job.width.out + x),
              kTileWidth<T> - kLanes<T> + 1, job.filters, bands.filter_pitch());
    ahead.spread_over(parts_of(taps.size(), kTallestTile) * job.filters);
    for_tile_rows(taps.size(), panels.vectors(i), [&](int64_t k, auto rows, auto width) LT_LAMBDA {
      scatter_tile<T, decltype(rows)::value, decltype(width)::value>(
          packed, &taps[k], &bands.vector_offsets[v], job.filters, panel, ahead);
    });
  }
}

// The bands of an image overlap in the input, so threads share out images, or else channels.
template <class T>
void input_gradient(const Bands<T>& bands) {
  const ConvolutionJob& job = bands.job;
  const int64_t per_image = bands.count() / job.batch, volume = job.depth.in * job.input_plane();
  const int64_t parts = part_count(bands.count(), band_grain(bands));
  const bool by_channels = job.batch % parts != 0 && job.batch < 4 * parts;
  const int64_t splits = by_channels && job.groups < parts ? std::min(parts, job.channels) : 1;
  const TransposedWeights<T> weights(bands);
  const auto run = [&](int64_t begin, int64_t end) {
    const Scratch<T> packed(bands.packed_size), panel(job.filters * kTileWidth<T>);
    while (begin < end) {
      const int64_t share = begin / job.batch, group = share / splits;
      const int64_t first = part_start(job.channels, splits, share % splits);
      const int64_t last = part_start(job.channels, splits, share % splits + 1);
      const int64_t first_plane = first * job.depth.kernel, last_plane = last * job.depth.kernel;
      const auto taps = weights.taps(group, first_plane, last_plane);
      for (; begin < std::min(end, (share + 1) * job.batch); ++begin) {
        const int64_t image = begin % job.batch;
        T* channels =
            static_cast<T*>(job.input) + (image * job.groups + group) * job.channels * volume;
        std::fill(channels + first * volume, channels + last * volume, T{0});
        for (int64_t i = image * per_image; i < (image + 1) * per_image; ++i) {
          std::fill_n(packed.data(), bands.packed_size, T{0});
          scatter_band(bands, bands[i], group, taps, packed.data(), panel.data());
          bands.add_unpacked(packed.data(), bands[i], group, first_plane, last_plane);
        }
      }
    }
  };
  parallel_for(job.groups * splits * job.batch, band_grain(bands) / per_image + (splits == 1), run);
}

// Taps down the tile, filters across it, summed over pixels.
template <class T, int Rows, int Vectors>
[[gnu::noinline]] void weight_tile(const T* packed, const int64_t* taps, const int64_t* pixels,
                                   int64_t count, const T* panel, T* sums, int64_t pitch) {
  const T* seen[Rows];
  unrolled<Rows>([&](int r) LT_LAMBDA { seen[r] = packed + taps[r]; });
  Tile<T, Rows, Vectors> tile;
  tile.accumulate(
      count, [&](int r, int64_t p) { return seen[r][pixels[p]]; },
      [&](int v, int64_t p) { return load(panel + (p * Vectors + v) * kLanes<T>); });
  tile.each([&](int r, int v, Vec<T> sum) LT_LAMBDA {
    T* to = sums + r * pitch + v * kLanes<T>;
    store(to, load(to) + sum);
  });
}

// Adds the gradient from bands [begin, end) to `sums`, which is [tap][filter].
template <class T>
void add_weight_sums(const Bands<T>& bands, int64_t group, int64_t begin, int64_t end, T* sums,
                     int64_t pitch) {
  constexpr int64_t kPixelsAtOnce = 256;
  const ConvolutionJob& job = bands.job;
  // Small images are taken several at a time, so that each pass over `sums` has work to show.
  const int64_t band_pixels = bands.rows * job.width.out;
  const int64_t together = std::clamp<int64_t>(kPixelsAtOnce / band_pixels, 1, end - begin);
  const Scratch<T> packed(together * bands.packed_size),
      panel(together * band_pixels * kTileWidth<T>);
  const Scratch<int64_t> pixels(together * band_pixels);
  std::fill_n(packed.data(), together * bands.packed_size, T{0});
  const Panels panels(pitch / kLanes<T>);
  for (; begin < end; begin += together) {
    const int64_t taken = std::min(together, end - begin);
    int64_t count = 0;
    for (int64_t i = 0; i < taken; ++i) {
      const Band band = bands[begin + i];
      bands.pack(&packed[i * bands.packed_size], band, group);
      for (int64_t y = 0; y < band.rows; ++y, count += job.width.out) {
        std::iota(&pixels[count], &pixels[count] + job.width.out,
                  i * bands.packed_size + y * bands.row_pitch);
      }
    }
    for (int64_t number = 0; number < panels.count; ++number) {
      const int64_t f = panels.start(number) * kLanes<T>, vectors = panels.vectors(number);
      const int64_t width = vectors * kLanes<T>;
      for (int64_t i = 0, done = 0; i < taken; ++i) {
        const Band band = bands[begin + i];
        const int64_t length = band.rows * job.width.out;
        for (int64_t lane = 0; lane < vectors * kLanes<T>; lane += kLanes<T>) {
          const T* gradient = bands.output(band, group) + (f + lane) * bands.filter_pitch();
          for (int64_t p = 0; p < length; p += kLanes<T>) {
            transpose_block<true>(&panel[(done + p) * width + lane], width, gradient + p,
                                  bands.filter_pitch(), job.filters - f - lane, length - p);
          }
        }
        done += length;
      }
      const int64_t slabs = parts_of(count, kPixelsAtOnce);
      for (int64_t slab = 0; slab < slabs; ++slab) {
        const int64_t p = part_start(count, slabs, slab),
                      length = part_start(count, slabs, slab + 1) - p;
        for_tile_rows(bands.taps, vectors, [&](int64_t k, auto rows, auto wide) LT_LAMBDA {
          weight_tile<T, decltype(rows)::value, decltype(wide)::value>(
              packed.data(), &bands.tap_offsets[k], &pixels[p], length, &panel[p * width],
              sums + k * pitch + f, pitch);
        });
      }
    }
  }
}

template <class T>
void group_weight_gradient(const Bands<T>& bands, int64_t group) {
  const ConvolutionJob& job = bands.job;
  const int64_t pitch = round_up(job.filters, kLanes<T>), size = bands.taps * pitch;
  const int64_t parts =
      job.groups >= thread_count()
          ? 1
          : fine_part_count(bands.count(), band_grain(bands), sums_per_thread(size * sizeof(T)));
  const Scratch<T> sums(checked_product(parts, size));
  parallel_tasks(parts, [&](int64_t part) {
    std::fill_n(&sums[part * size], size, T{0});
    add_weight_sums(bands, group, part_start(bands.count(), parts, part),
                    part_start(bands.count(), parts, part + 1), &sums[part * size], pitch);
  });
  T* gradient = static_cast<T*>(job.weight) + group * job.filters * bands.taps;
  const T scale = static_cast<T>(job.scale);
  parallel_for(pitch / kLanes<T>, grain_for(bands.taps * kLanes<T>),
               [&](int64_t begin, int64_t end) {
                 for (int64_t f = begin * kLanes<T>; f < end * kLanes<T>; f += kLanes<T>) {
                   for (int64_t k = 0; k < bands.taps; k += kLanes<T>) {
                     const int64_t taps = std::min<int64_t>(kLanes<T>, bands.taps - k);
                     Vec<T> square[kLanes<T>] = {};
                     for (int64_t part = 0; part < parts; ++part) {
                       for (int i = 0; i < taps; ++i)
                         square[i] += load(&sums[part * size + (k + i) * pitch + f]);
                     }
                     transpose<T>(square);
                     for (int i = 0; i < std::min<int64_t>(kLanes<T>, job.filters - f); ++i) {
                       T* to = gradient + (f + i) * bands.taps + k;
                       store_part(to, load_part(to, taps) + scale * square[i], taps);
                     }
                   }
                 }
               });
}

template <class T>
void weight_gradient(const Bands<T>& bands) {
  const int64_t groups = bands.job.groups;
  parallel_for(groups, groups >= thread_count() ? 1 : groups, [&](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) group_weight_gradient(bands, group);
  });
}

void convolve_directly(void* description) {
  const auto& job = *static_cast<const ConvolutionJob*>(description);
  with_float(job.type, [&](auto zero) {
    const Bands<decltype(zero)> bands(job);
    if (job.pass == ConvolutionJob::kForward) return forward(bands);
    if (job.pass == ConvolutionJob::kInputGradient) return input_gradient(bands);
    weight_gradient(bands);
  });
}
LT_KERNEL(convolve_directly);

}  // namespace
}  // namespace lt::simd
