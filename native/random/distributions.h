// Single draws. Each uses the generator's words exactly as Torch7 does, so seeded streams agree.
#pragma once

#include <cmath>

#include "core/error.h"
#include "core/generator.h"

namespace lt::random {

constexpr double kTwoPi = 6.283185307179586476925286766559;

// Box and Muller's transform: two words give a cosine deviate now and a sine one for the next call.
inline double normal(Generator& g, double mean, double deviation) {
  const bool second = g.has_spare;
  g.has_spare = !second;
  if (second) return g.spare_radius * std::sin(kTwoPi * g.spare_angle) * deviation + mean;
  g.spare_angle = g.uniform();
  g.spare_uniform = g.uniform();
  g.spare_radius = std::sqrt(-2 * std::log(1 - g.spare_uniform));
  return g.spare_radius * std::cos(kTwoPi * g.spare_angle) * deviation + mean;
}

inline void require_deviation(double deviation) {
  require(deviation > 0, "standard deviation must be strictly positive, got ", deviation);
}

inline void require_probability(double p) {
  require(p >= 0 && p <= 1, "a probability must be >= 0 and <= 1, got ", p);
}

}  // namespace lt::random
