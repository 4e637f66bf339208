// The ways to read a picture between its pixels.
#pragma once

#include <array>
#include <cmath>
#include <string>

#include "core/error.h"

namespace lt::image {

enum Interpolation { kNearest, kBilinear, kBicubic, kLanczos };

// `last` is the most elaborate that the caller offers.
inline Interpolation interpolation_named(const std::string& name, Interpolation last) {
  constexpr const char* names[] = {"simple", "bilinear", "bicubic", "lanczos"};
  std::string offered;
  for (int mode = kNearest; mode <= last; ++mode) {
    if (name == names[mode]) return Interpolation(mode);
    offered += (mode == kNearest ? "" : " | ") + std::string(names[mode]);
  }
  fail("mode must be one of: ", offered, " (got '", name, "')");
}

// The Catmull-Rom weights of four neighbours, for a point `t` of the way from the second to the
// third.
template <class Real>
std::array<Real, 4> cubic_weights(Real t) {
  return {t * (t * (2 - t) - 1) / 2, (t * t * (3 * t - 5) + 2) / 2, t * (t * (4 - 3 * t) + 1) / 2,
          t * t * (t - 1) / 2};
}

// The Lanczos weights of six neighbours, for a point `t` of the way from the third to the fourth.
inline std::array<double, 6> lanczos_weights(double t) {
  std::array<double, 6> weights;
  double sum = 0;
  for (int k = 0; k < 6; ++k) {
    const double angle = M_PI * (t + 2 - k);
    sum += weights[k] =
        angle == 0 ? 1 : 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle);
  }
  for (double& weight : weights) weight /= sum;
  return weights;
}

}  // namespace lt::image
