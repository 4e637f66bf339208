#include "nn/spatial/stored_indices.h"

namespace lt::spatial {
namespace {

// Which tap of its window an element is along each axis. All are -1 if there is no maximum.
using Taps = std::array<int64_t, kAxes>;
using Spans = std::array<const Span*, kAxes>;

// The packed form, and rows and columns.
class Codec {
 public:
  Codec(const Regions& regions, Stored stored)
      : stored_(stored), total_(regions.output.count * regions.output.area) {
    // Torch7's bytes overflow on longer windows, so those get wider fields.
    for (const Regions::Axis& axis : regions.axes) {
      if (stored != Stored::kPacked || axis.kernel <= 255) continue;
      bits_ = 21;
      require(axis.kernel < 1 << bits_, "the kernel size must be below ", 1 << bits_);
    }
    sizes = regions.output.sizes;
    if (stored == Stored::kRowsColumns) sizes.insert(0, 2);
  }

  void write(int64_t* index, const Taps& taps) const {
    if (stored_ == Stored::kPacked) {
      *index = 0;
      for (int a = 0; a < kAxes; ++a) *index |= (taps[a] & mask()) << (a * bits_);
    } else {
      index[0] = taps[1] + 1;
      index[total_] = taps[2] + 1;
    }
  }

  Taps read(const int64_t* index) const {
    if (stored_ == Stored::kRowsColumns) return {0, index[0] - 1, index[total_] - 1};
    Taps taps;
    for (int a = 0; a < kAxes; ++a) {
      const int64_t field = *index >> (a * bits_) & mask();
      taps[a] = field == mask() ? -1 : field;
    }
    return taps;
  }

  Shape sizes;

 private:
  int64_t mask() const { return (int64_t{1} << bits_) - 1; }

  Stored stored_;
  int64_t total_;
  int bits_ = 8;
};

// Calls `visit(i, spans)` for output element i of every plane, from any thread.
template <class Visit>
void for_each_window(const Regions& regions, const Visit& visit) {
  const Planes& output = regions.output;
  parallel_for(output.count, grain_for(8 * output.area), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin * output.area; i < end * output.area;) {
      for (const Span& z : regions.axes[0].spans) {
        for (const Span& y : regions.axes[1].spans) {
          for (const Span& x : regions.axes[2].spans) visit(i++, Spans{&z, &y, &x});
        }
      }
    }
  });
}

Taps taps_of(int64_t place, const Regions& regions, const Spans& spans) {
  Taps taps = {-1, -1, -1};
  for (int64_t a = kAxes - 1, rest = place - 1; place > 0 && a >= 0; --a) {
    const int64_t size = regions.input.axis[a], dilation = regions.axes[a].dilation;
    const int64_t outer = rest < size ? 0 : rest / size;
    const int64_t offset = rest - outer * size - spans[a]->origin;
    taps[a] = dilation == 1 ? offset : offset / dilation;
    rest = outer;
  }
  return taps;
}

[[noreturn]] void outside_window(int64_t offset) {
  fail("found an invalid max index: offset ", offset, " is outside its window");
}

int64_t place_of(const Taps& taps, const Regions& regions, const Spans& spans) {
  if (taps[1] == -1) return 0;
  int64_t place = 0;
  for (int a = 0; a < kAxes; ++a) {
    const Span& span = *spans[a];
    const int64_t dilation = regions.axes[a].dilation, at = span.origin + taps[a] * dilation;
    if (at < span.first || at >= span.first + span.count * dilation) outside_window(taps[a]);
    place = place * regions.input.axis[a] + at;
  }
  return place + 1;
}

// to[i] = convert(from[i], the window's span in time, the feature), for pooled sequences. They have
// loops of their own, being hot in text models.
template <class Convert>
void map_frames(int64_t* to, const int64_t* from, const Regions& regions, const Convert& convert) {
  const std::vector<Span>& spans = regions.axes[1].spans;
  const int64_t features = regions.output.axis[2], frames = spans.size();
  parallel_for(regions.output.count * frames, grain_for(features), [&](Int begin, Int end) {
    const Convert local = convert;
    for (int64_t row = begin, width = features; row < end; ++row) {
      const Span span = spans[row % frames];
      const int64_t* const in = from + row * width;
      int64_t* const out = to + row * width;
      for (int64_t x = 0; x < width; ++x) out[x] = local(in[x], span, x);
    }
  });
}

void places_to_frames(const Tensor& indices, const Regions& regions) {
  const DenseResult dense(indices, {}, DenseResult::kAccumulate);
  const double per_feature = 1.0 / regions.input.axis[2];
  map_frames(
      dense.data<Int>(), dense.data<Int>(), regions, [=](Int place, const Span& span, Int x) {
        return place ? static_cast<Int>((place - 1 - x) * per_feature + 0.5) - span.origin : -1;
      });
  dense.finish();
}

void frames_to_places(int64_t* to, const int64_t* from, const Regions& regions) {
  const int64_t features = regions.input.axis[2];
  map_frames(to, from, regions, [=](Int frame, const Span& span, Int x) {
    if (frame < -1 || frame >= span.count) outside_window(frame);
    return frame < 0 ? 0 : (span.origin + frame) * features + x + 1;
  });
}

}  // namespace

void max_pool_storing(Tensor& output, Tensor& indices, const Tensor& input, const Regions& regions,
                      Stored stored) {
  if (stored == Stored::kPlace || stored == Stored::kFrame) {
    max_pool(output, indices, input, regions, Rules::kTorch7);
    if (stored == Stored::kFrame) places_to_frames(indices, regions);
    return;
  }
  const Codec codec(regions, stored);
  Tensor places(LT_LONG);
  max_pool(output, places, input, regions, Rules::kTorch7);
  indices.resize_contiguous(codec.sizes);
  const int64_t* const from = places.data<int64_t>();
  int64_t* const to = indices.data<int64_t>();
  for_each_window(regions, [&](int64_t i, const Spans& spans) {
    codec.write(to + i, taps_of(from[i], regions, spans));
  });
}

Tensor stored_places(const Tensor& indices, const Regions& regions, Stored stored) {
  const Codec codec(regions, stored);
  require(indices.shape() == codec.sizes, "expected stored indices of size ", codec.sizes, ", got ",
          indices, ": they come from a forward pass on an input of the same size");
  // `type` converts a layer's indices along with its other tensors.
  const Tensor dense = indices.to(LT_LONG).contiguous();
  if (stored == Stored::kPlace) return dense;
  const Tensor places(LT_LONG, regions.output.sizes);
  const int64_t* const from = dense.data<int64_t>();
  int64_t* const to = places.data<int64_t>();
  if (stored == Stored::kFrame) {
    frames_to_places(to, from, regions);
  } else {
    for_each_window(regions, [&](int64_t i, const Spans& spans) {
      to[i] = place_of(codec.read(from + i), regions, spans);
    });
  }
  return places;
}

}  // namespace lt::spatial
