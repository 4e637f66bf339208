// Drawing indices in proportion to weights.
#include <vector>

#include "core/kernel.h"
#include "random/distributions.h"

namespace lt::random {
namespace {

template <class T>
void require_weights(const T* weights, int64_t count) {
  bool positive = false;
  for (int64_t i = 0; i < count; ++i) {
    require(weights[i] >= 0 && std::isfinite(weights[i]),
            "invalid multinomial distribution (weight ", i + 1, " is ", double{weights[i]}, ")");
    positive |= weights[i] > 0;
  }
  require(positive, "invalid multinomial distribution (sum of probabilities <= 0)");
}

// The running totals are rounded to T, as Torch7's are, so that the same draws fall the same way.
template <class T>
void draw_with_replacement(int64_t* to, int64_t draws, Generator& g, const T* weights,
                           int64_t count) {
  const Scratch<T> totals(count);
  double total = 0;
  for (int64_t i = 0; i < count; ++i) totals[i] = total += weights[i];
  for (int64_t i = 0; i < count; ++i) totals[i] /= total;
  for (int64_t i = 0; i < draws; ++i) {
    to[i] = std::lower_bound(totals.data(), totals.data() + count - 1, g.uniform()) - totals.data();
  }
}

// A binary tree of partial sums makes each draw logarithmic. Once only weights of 0 are left, the
// first index repeats, as in Torch7.
template <class T>
void draw_without_replacement(int64_t* to, int64_t draws, Generator& g, const T* weights,
                              int64_t count) {
  int64_t leaves = 1;
  while (leaves < count) leaves *= 2;
  std::vector<double> sums(2 * leaves);
  std::copy_n(weights, count, &sums[leaves]);
  for (int64_t node = leaves - 1; node > 0; --node)
    sums[node] = sums[2 * node] + sums[2 * node + 1];
  for (int64_t i = 0; i < draws; ++i) {
    double target = g.uniform() * sums[1];
    int64_t node = 1;
    while (node < leaves) {
      node *= 2;
      if (sums[node + 1] > 0 && (target > sums[node] || sums[node] == 0)) target -= sums[node++];
    }
    to[i] = node - leaves;
    for (sums[node] = 0; node /= 2;) sums[node] = sums[2 * node] + sums[2 * node + 1];
  }
}

void multinomial(Tensor& out, Generator& g, const Tensor& weights, int64_t draws, bool replacement,
                 int base) {
  require((weights.dim() == 1 || weights.dim() == 2) && weights.numel() > 0,
          "expected a vector or a matrix of weights, got ", weights);
  const int last = weights.dim() - 1;
  const int64_t count = weights.size[last], rows = weights.numel() / count;
  require(draws > 0, "cannot sample n_sample <= 0 samples, got ", draws);
  require(replacement || draws <= count, "cannot sample n_sample > prob_dist:size(1) samples ",
          "without replacement: ", draws, " from ", count);
  const Tensor dense = weights.contiguous(), drawn(LT_LONG, weights.shape().with(last, draws));
  int64_t* to = drawn.data<int64_t>();
  with_float(weights.type, [&](auto zero) {
    using T = decltype(zero);
    const auto draw = replacement ? draw_with_replacement<T> : draw_without_replacement<T>;
    for (int64_t row = 0; row < rows; ++row) {
      require_weights(dense.data<T>() + row * count, count);
      draw(to + row * draws, draws, g, dense.data<T>() + row * count, count);
    }
  });
  std::for_each(to, to + rows * draws, [base](int64_t& index) { index += base; });
  out.resize_as(drawn);
  copy(out, drawn);
}
LT_KERNEL(multinomial);

// Walker's alias method, set up as by Vose (1991). Aliases count from 1.
void alias_setup(const Tensor& weights, Tensor& aliases, Tensor& chances) {
  const Tensor scaled = weights.to(LT_DOUBLE).clone();
  const int64_t count = scaled.numel();
  double* chance = scaled.data<double>();
  require_weights(chance, count);
  const Tensor others(LT_LONG, {count});
  fill(others, 1);
  double total = 0;
  for (int64_t i = 0; i < count; ++i) total += chance[i];
  std::vector<int64_t> light, heavy;
  for (int64_t i = 0; i < count; ++i) {
    chance[i] *= count / total;
    (chance[i] < 1 ? light : heavy).push_back(i);
  }
  while (!light.empty() && !heavy.empty()) {
    const int64_t taker = light.back(), giver = heavy.back();
    light.pop_back();
    others.data<int64_t>()[taker] = giver + 1;
    chance[giver] -= 1 - chance[taker];
    if (chance[giver] >= 1) continue;
    heavy.pop_back();
    light.push_back(giver);
  }
  for (const auto& rest : {light, heavy}) {
    for (const int64_t i : rest) chance[i] = 1;
  }
  aliases.resize({count});
  chances.resize({count});
  copy(aliases, others);
  copy(chances, scaled);
}
LT_KERNEL(alias_setup);

void alias_draw(Tensor& out, Generator& g, const Tensor& aliases, const Tensor& chances) {
  require(aliases.dim() == 1 && aliases.numel() > 0 && aliases.has_shape_of(chances),
          "expected the state from multinomialAliasSetup, got sizes ", aliases, " and ", chances);
  const DenseResult result(out, {&aliases, &chances});
  const int64_t* alias = aliases.data<int64_t>();
  with_float(chances.type, [&](auto zero) {
    const auto* chance = chances.data<decltype(zero)>();
    std::generate_n(result.data<int64_t>(), result.numel(), [&] {
      const auto i = static_cast<int64_t>(g.uniform() * aliases.size[0]);
      return g.uniform() <= chance[i * chances.stride[0]] ? i + 1 : alias[i * aliases.stride[0]];
    });
  });
  result.finish();
}
LT_KERNEL(alias_draw);

}  // namespace
}  // namespace lt::random
