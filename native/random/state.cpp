// Seeding a generator, and saving its state in the layout that Torch7 saves.
#include "core/generator.h"
#include "core/kernel.h"

namespace lt::random {
namespace {

struct SavedState {
  uint64_t seed;
  int32_t left, seeded;  // `left` is one more than the unused words
  uint64_t next;
  uint64_t words[Generator::kWords];
  double spare_angle, spare_uniform, spare_radius;
  int32_t has_spare, padding;
};
static_assert(sizeof(SavedState) == 5048);

void manual_seed(Generator& g, int64_t seed) { g.seed(seed); }
LT_KERNEL(manual_seed);

int64_t initial_seed(Generator& g) { return g.initial_seed; }
LT_KERNEL(initial_seed);

int64_t reseed(Generator& g) {
  g.seed(seed_from_system());
  return g.initial_seed;
}
LT_KERNEL(reseed);

void get_rng_state(Generator& g, Tensor& out) {
  const bool unused = g.position == Generator::kWords && g.state[0] == uint32_t(g.initial_seed);
  SavedState saved{g.initial_seed,
                   Generator::kWords + 1 - g.position,
                   1,
                   unused ? 0 : static_cast<uint64_t>(g.position),
                   {},
                   g.spare_angle,
                   g.spare_uniform,
                   g.spare_radius,
                   g.has_spare,
                   0};
  std::copy_n(g.state, Generator::kWords, saved.words);
  out.resize_contiguous({sizeof saved});
  std::memcpy(out.data<uint8_t>(), &saved, sizeof saved);
}
LT_KERNEL(get_rng_state);

void set_rng_state(Generator& g, const Tensor& state) {
  SavedState saved;
  require(state.numel() == sizeof saved, "RNG state is wrong size: expected ", sizeof saved,
          " bytes, got ", state.numel());
  std::memcpy(&saved, state.contiguous().data<uint8_t>(), sizeof saved);
  require(saved.seeded == 1 && saved.left >= 1 && saved.left <= Generator::kWords + 1,
          "Invalid RNG state");
  g.initial_seed = saved.seed;
  g.position = Generator::kWords + 1 - saved.left;
  std::copy_n(saved.words, Generator::kWords, g.state);
  g.has_spare = saved.has_spare;
  g.spare_angle = saved.spare_angle;
  g.spare_uniform = saved.spare_uniform;
  g.spare_radius = saved.spare_radius;
}
LT_KERNEL(set_rng_state);

}  // namespace
}  // namespace lt::random
