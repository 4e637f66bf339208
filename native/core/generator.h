// The 32-bit Mersenne Twister (Matsumoto and Nishimura, 1998) behind every random number.
#pragma once

#include <cstdint>

#include "core/object.h"

namespace lt {

struct Generator {
  static constexpr int kWords = 624;

  // Starts from a seed that the operating system picks.
  Generator();

  void seed(uint64_t value);
  // Computes the next kWords words of the state.
  void twist();

  static uint32_t temper(uint32_t y) {
    y ^= y >> 11;
    y ^= y << 7 & 0x9d2c5680;
    y ^= y << 15 & 0xefc60000;
    return y ^ y >> 18;
  }

  uint32_t next() {
    if (position == kWords) twist();
    return temper(state[position++]);
  }

  // In [0, 1), from one word.
  double uniform() { return next() * 0x1p-32; }

  LT_OBJECT_HEAD;
  uint64_t initial_seed;
  int position;  // how many words of `state` are used up
  uint32_t state[kWords];
  // Normal deviates come in pairs; this is what the second of a pair is computed from.
  bool has_spare;
  double spare_angle, spare_uniform, spare_radius;
};

uint32_t seed_from_system();

}  // namespace lt
