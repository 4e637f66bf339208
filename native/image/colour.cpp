// Colour spaces. Each conversion is a function of one pixel, with RGB, hue, saturation, lightness
// and value in [0, 1].
#include <array>
#include <cmath>

#include "image/pixels.h"

namespace lt::image {
namespace {

using Colour = std::array<double, 3>;

double dot(const Colour& a, const Colour& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
double largest(const Colour& c) { return std::max({c[0], c[1], c[2]}); }
double smallest(const Colour& c) { return std::min({c[0], c[1], c[2]}); }

constexpr Colour kLuma = {0.299, 0.587, 0.114};

Colour rgb2y(const Colour& rgb) { return {dot(rgb, kLuma), 0, 0}; }

Colour rgb2yuv(const Colour& rgb) {
  return {dot(rgb, kLuma), dot(rgb, {-0.14713, -0.28886, 0.436}),
          dot(rgb, {0.615, -0.51499, -0.10001})};
}

Colour yuv2rgb(const Colour& yuv) {
  const auto [y, u, v] = yuv;
  return {y + 1.13983 * v, y - 0.39465 * u - 0.58060 * v, y + 2.03211 * u};
}

Colour rgb2nrgb(const Colour& rgb) {
  const double sum = rgb[0] + rgb[1] + rgb[2] + 1e-6;
  return {rgb[0] / sum, rgb[1] / sum, rgb[2] / sum};
}

template <class Real>
Real hue_of(const Colour& rgb, Real high, Real chroma) {
  const Real r = rgb[0], g = rgb[1], b = rgb[2];
  if (high == r) return ((g - b) / chroma + (g < b ? 6 : 0)) / 6;
  return (high == g ? (b - r) / chroma + 2 : (r - g) / chroma + 4) / 6;
}

// The colour of this hue whose channels range from `low` to `high`.
Colour from_hue(double hue, double low, double high) {
  const double sextant = 6 * (hue - std::floor(hue));
  const auto channel = [&](double share) { return low + (high - low) * std::clamp(share, 0., 1.); };
  return {channel(std::abs(sextant - 3) - 1), channel(2 - std::abs(sextant - 2)),
          channel(2 - std::abs(sextant - 4))};
}

template <class Real>
Colour rgb2hsv(const Colour& rgb) {
  const Real high = largest(rgb), chroma = high - Real(smallest(rgb));
  if (chroma == 0) return {0, 0, high};
  return {hue_of(rgb, high, chroma), chroma / high, high};
}

Colour hsv2rgb(const Colour& hsv) { return from_hue(hsv[0], hsv[2] * (1 - hsv[1]), hsv[2]); }

template <class Real>
Colour rgb2hsl(const Colour& rgb) {
  const Real high = largest(rgb), low = smallest(rgb), sum = high + low;
  if (high == low) return {0, 0, high};
  return {hue_of(rgb, high, high - low), (high - low) / (sum > 1 ? 2 - high - low : sum), sum / 2};
}

Colour hsl2rgb(const Colour& hsl) {
  const double reach = hsl[1] * std::min(hsl[2], 1 - hsl[2]);
  return from_hue(hsl[0], hsl[2] - reach, hsl[2] + reach);
}

// CIE L*a*b* of sRGB under the D65 white.
constexpr double kWhiteX = 0.950456, kWhiteZ = 1.088754;
constexpr double kEpsilon = 216. / 24389, kKappa = 24389. / 27;

Colour rgb2lab(const Colour& rgb) {
  Colour light = rgb;
  for (double& c : light) c = c <= 0.04045 ? c / 12.92 : std::pow((c + 0.055) / 1.055, 2.4);
  const auto compress = [](double t) {
    return t > kEpsilon ? std::cbrt(t) : (kKappa * t + 16) / 116;
  };
  const double x = compress(dot(light, {0.412453, 0.357580, 0.180423}) / kWhiteX);
  const double y = compress(dot(light, {0.212671, 0.715160, 0.072169}));
  const double z = compress(dot(light, {0.019334, 0.119193, 0.950227}) / kWhiteZ);
  return {116 * y - 16, 500 * (x - y), 200 * (y - z)};
}

Colour lab2rgb(const Colour& lab) {
  const auto expand = [](double f) {
    return f * f * f > kEpsilon ? f * f * f : (116 * f - 16) / kKappa;
  };
  const double y = (lab[0] + 16) / 116;
  const Colour xyz = {kWhiteX * expand(y + lab[1] / 500), expand(y),
                      kWhiteZ * expand(y - lab[2] / 200)};
  Colour rgb = {dot(xyz, {3.2404542, -1.5371385, -0.4985314}),
                dot(xyz, {-0.9692660, 1.8760108, 0.0415560}),
                dot(xyz, {0.0556434, -0.2040259, 1.0572252})};
  for (double& c : rgb) c = c <= 0.0031308 ? 12.92 * c : 1.055 * std::pow(c, 1 / 2.4) - 0.055;
  return rgb;
}

using Conversion = Colour (*)(const Colour&);
enum Range { kUnit, kSigned };  // only values in [0, 1] can be stored as bytes

// Converts the first three planes of `source`. Any others, such as alpha, pass through. Some
// results fall halfway between two bytes, and round as in Torch7 only if `Single` works them out in
// floats.
template <Conversion Double, Range kRange, int kPlanes = 3, Conversion Single = Double>
void convert_colours(Tensor& out, const Tensor& source) {
  require(source.dim() > 0 && source.size[0] >= 3, "expected an image of size 3xHxW, got ", source);
  require(kRange == kUnit || source.type != LT_BYTE,
          "not supported for torch.ByteTensor, which cannot hold negative values");
  require_same_type(out, source);
  with_pixel(source.type, [&](auto zero) {
    using T = decltype(zero);
    constexpr Mix<T> unit = is_float<T> ? 1 : 255;
    constexpr Conversion conversion = std::is_same_v<T, double> ? Double : Single;
    const Tensor in = source.contiguous();
    out.resize(kPlanes == 1 ? in.shape().with(0, 1) : in.shape());
    const DenseResult result(out, {&in});
    const int64_t area = in.numel() / in.size[0];
    const T* const from = in.data<T>();
    T* const to = result.data<T>();
    parallel_for(area, grain_for(8), [=](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const Colour colour =
            conversion({from[i] / unit, from[area + i] / unit, from[2 * area + i] / unit});
        for (int c = 0; c < kPlanes; ++c) to[c * area + i] = to_pixel<T>(Mix<T>(colour[c]) * unit);
      }
    });
    if (kPlanes == 3) std::copy(from + 3 * area, from + in.numel(), to + 3 * area);
    result.finish();
  });
}
LT_KERNEL_NAMED("image_colour.rgb2y", convert_colours<rgb2y, kUnit, 1>);
LT_KERNEL_NAMED("image_colour.rgb2yuv", convert_colours<rgb2yuv, kSigned>);
LT_KERNEL_NAMED("image_colour.yuv2rgb", convert_colours<yuv2rgb, kSigned>);
LT_KERNEL_NAMED("image_colour.rgb2nrgb", convert_colours<rgb2nrgb, kUnit>);
LT_KERNEL_NAMED("image_colour.rgb2hsv", convert_colours<rgb2hsv<double>, kUnit, 3, rgb2hsv<float>>);
LT_KERNEL_NAMED("image_colour.hsv2rgb", convert_colours<hsv2rgb, kUnit>);
LT_KERNEL_NAMED("image_colour.rgb2hsl", convert_colours<rgb2hsl<double>, kUnit, 3, rgb2hsl<float>>);
LT_KERNEL_NAMED("image_colour.hsl2rgb", convert_colours<hsl2rgb, kUnit>);
LT_KERNEL_NAMED("image_colour.rgb2lab", convert_colours<rgb2lab, kSigned>);
LT_KERNEL_NAMED("image_colour.lab2rgb", convert_colours<lab2rgb, kSigned>);

}  // namespace
}  // namespace lt::image
