#include "core/generator.h"

#include <random>

namespace lt {

uint32_t seed_from_system() { return std::random_device{}(); }

Generator::Generator() {
  start_object(*this, kGeneratorTag, LT_BYTE);
  seed(seed_from_system());
}

void Generator::seed(uint64_t value) {
  initial_seed = value;
  state[0] = static_cast<uint32_t>(value);
  for (uint32_t i = 1; i < kWords; ++i) {
    state[i] = 1812433253u * (state[i - 1] ^ state[i - 1] >> 30) + i;
  }
  position = kWords;
  has_spare = false;
  spare_angle = spare_uniform = spare_radius = 0;
}

void Generator::twist() {
  constexpr int kShift = 397;
  const auto mix = [](uint32_t high, uint32_t low, uint32_t far) {
    const uint32_t y = (high & 0x80000000u) | (low & 0x7fffffffu);
    return far ^ y >> 1 ^ (-(y & 1) & 0x9908b0dfu);
  };
  // Split where the index wraps, so that each loop vectorises.
  for (int i = 0; i < kWords - kShift; ++i) {
    state[i] = mix(state[i], state[i + 1], state[i + kShift]);
  }
  for (int i = kWords - kShift; i < kWords - 1; ++i) {
    state[i] = mix(state[i], state[i + 1], state[i + kShift - kWords]);
  }
  state[kWords - 1] = mix(state[kWords - 1], state[0], state[kShift - 1]);
  position = 0;
}

}  // namespace lt
