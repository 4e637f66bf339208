// Warps: each pixel of the result is read from some point of the source. The kernels differ only in
// where those points are. Points are floats whatever the pixels are, as in Torch7.
#include <cmath>
#include <functional>
#include <vector>

#include "image/interpolation.h"
#include "image/pixels.h"

namespace lt::image {
namespace {

struct Point {
  float y, x;
};
constexpr Point kOutside = {-1, -1};

// Finds the points for one row of the result.
using Locate = std::function<void(int64_t row, std::vector<Point>& points)>;

// NaN goes to 0.
Point clamped(Point point, const Layout& in) {
  return {std::min(std::max(0.f, point.y), float(in.height - 1)),
          std::min(std::max(0.f, point.x), float(in.width - 1))};
}

// The pixels that a position along one axis is mixed from. An index of -1 stands for the padding.
template <Interpolation kMode>
struct Taps {
  static constexpr int kCount = kMode == kNearest ? 1 : 2 * kMode;
  std::array<int64_t, kCount> index;
  std::array<double, kCount> weight;

  Taps(float position, int64_t size) {
    const int64_t whole = int64_t(position);
    const double fraction = position - whole;
    const int64_t first = kMode == kNearest ? int64_t(position + 0.5f) : whole + 1 - kCount / 2;
    for (int k = 0; k < kCount; ++k) {
      index[k] = std::clamp<int64_t>(first + k, 0, size - 1);
      if (kMode == kBicubic && index[k] != first + k) index[k] = -1;
    }
    if constexpr (kMode == kNearest) weight = {1};
    if constexpr (kMode == kBilinear) weight = {1 - fraction, fraction};
    if constexpr (kMode == kBicubic) weight = cubic_weights(fraction);
    if constexpr (kMode == kLanczos) weight = lanczos_weights(fraction);
  }
};

template <Interpolation kMode, class T>
void sample_row(T* row, int64_t plane_stride, const T* source, const Layout in,
                const std::vector<Point>& points, double padding) {
  constexpr int count = Taps<kMode>::kCount;
  for (const auto [y, x] : points) {
    T* const target = row++;
    if (!(y >= 0 && y <= in.height - 1 && x >= 0 && x <= in.width - 1)) {
      for (int64_t c = 0; c < in.channels; ++c) target[c * plane_stride] = to_pixel<T>(padding);
      continue;
    }
    const Taps<kMode> down(y, in.height), across(x, in.width);
    for (int64_t c = 0; c < in.channels; ++c) {
      const T* plane = source + c * in.area();
      double sum = 0;
      for (int i = 0; i < count; ++i) {
        double line = 0;
        for (int j = 0; j < count; ++j) {
          const bool padded = kMode == kBicubic && (down.index[i] < 0 || across.index[j] < 0);
          line += across.weight[j] *
                  (padded ? padding : plane[down.index[i] * in.width + across.index[j]]);
        }
        sum += down.weight[i] * line;
      }
      target[c * plane_stride] = to_pixel<T>(sum);
    }
  }
}

// Gives `out` this height and width, and fills it. Points off the source get `padding`.
void resample(Tensor& out, const Tensor& source, int64_t height, int64_t width, Interpolation mode,
              double padding, const Locate& locate) {
  require_same_type(out, source);
  const Tensor in = source.contiguous();
  const Layout from(in, "src");
  with_pixel(in.type, [&](auto zero) {
    using T = decltype(zero);
    constexpr std::array samplers = {sample_row<kNearest, T>, sample_row<kBilinear, T>,
                                     sample_row<kBicubic, T>, sample_row<kLanczos, T>};
    out.resize(in.shape().with(in.dim() - 2, height).with(in.dim() - 1, width));
    const DenseResult result(out, {&in});
    T* const target = result.data<T>();
    const T* const pixels = in.data<T>();
    parallel_for(height, grain_for(8 * width * from.channels), [&](int64_t begin, int64_t end) {
      std::vector<Point> points(width);
      for (int64_t row = begin; row < end; ++row) {
        locate(row, points);
        samplers[mode](target + row * width, height * width, pixels, from, points, padding);
      }
    });
    result.finish();
  });
}

// `field` holds the y and x of each point or, if `relative`, its distance from the pixel.
void image_warp(Tensor& out, const Tensor& source, const Tensor& field, const char* mode,
                bool relative, bool clamp, double padding) {
  require(field.dim() == 3 && field.size[0] == 2, "the field must be 2xHxW, got ", field);
  const Layout in(source, "src"), to(field, "the field");
  const Tensor flow(LT_FLOAT, field.shape());
  copy(flow, field);
  const float* const ys = flow.data<float>();
  const auto locate = [&](int64_t row, std::vector<Point>& points) {
    for (int64_t x = 0, at = row * to.width; x < to.width; ++x, ++at) {
      const Point point = {ys[at] + relative * row, ys[to.area() + at] + relative * x};
      points[x] = clamp ? clamped(point, in) : point;
    }
  };
  resample(out, source, to.height, to.width, interpolation_named(mode, kLanczos), padding, locate);
}
LT_KERNEL(image_warp);

// Points up to half a pixel off the source count as on its edge.
void image_rotate(Tensor& out, const Tensor& source, double angle, const char* mode) {
  const Layout in(source, "src");
  const float middle_y = (in.height - 1) / 2.f, middle_x = (in.width - 1) / 2.f;
  const float cosine = std::cos(double(float(angle))), sine = std::sin(double(float(angle)));
  const auto locate = [&](int64_t row, std::vector<Point>& points) {
    for (int64_t x = 0; x < in.width; ++x) {
      const float dy = row - middle_y, dx = x - middle_x;
      const Point point = {cosine * dy + sine * dx + middle_y, cosine * dx - sine * dy + middle_x};
      const bool inside = point.y > -0.5f && point.y < in.height - 0.5f && point.x > -0.5f &&
                          point.x < in.width - 0.5f;
      points[x] = inside ? clamped(point, in) : kOutside;
    }
  };
  resample(out, source, in.height, in.width, interpolation_named(mode, kBilinear), 0, locate);
}
LT_KERNEL(image_rotate);

// The angle runs down the result, and the radius across it, up to `reach`.
void image_polar(Tensor& out, const Tensor& source, int64_t height, int64_t width, double reach,
                 bool logarithmic, const char* mode_name) {
  const Interpolation mode = interpolation_named(mode_name, kBilinear);
  const Layout in(source, "src");
  const auto locate = [&](int64_t row, std::vector<Point>& points) {
    const double angle = float(2 * M_PI * row / height);
    const double cosine = std::cos(angle), sine = std::sin(angle);
    for (int64_t x = 0; x < width; ++x) {
      const float radius = logarithmic ? std::pow(reach, double(x) / width) : reach * x / width;
      const Point point = {float(in.height / 2. + radius * cosine),
                           float(in.width / 2. - radius * sine)};
      const bool mixed = mode == kBilinear && point.y < in.height - 1 && point.x < in.width - 1;
      points[x] = mixed ? point : Point{std::floor(point.y), std::floor(point.x)};
    }
  };
  resample(out, source, height, width, mode, 0, locate);
}
LT_KERNEL(image_polar);

}  // namespace
}  // namespace lt::image
