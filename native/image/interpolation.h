// The ways to read a picture between its pixels.
#pragma once

#include <array>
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

}  // namespace lt::image
