// Random numbers drawn one at a time, for a number or for each element of a tensor.
#include "core/kernel.h"
#include "core/loop.h"
#include "random/distributions.h"

namespace lt::random {
namespace {

template <class Draw>
void fill_with(const Tensor& out, Draw draw) {
  with_numeric(out.type, [&](auto zero) {
    using T = decltype(zero);
    write_in_order<T>(
        [&](int64_t n, T* to) { std::generate_n(to, n, [&] { return convert<T>(draw()); }); }, out);
  });
}

double uniform_number(Generator& g, double low, double high) {
  return g.uniform() * (high - low) + low;
}
LT_KERNEL(uniform_number);

double normal_number(Generator& g, double mean, double deviation) {
  require_deviation(deviation);
  return normal(g, mean, deviation);
}
LT_KERNEL(normal_number);

double bernoulli_number(Generator& g, double p) {
  require_probability(p);
  return g.uniform() <= p;
}
LT_KERNEL(bernoulli_number);

double log_normal_number(Generator& g, double mean, double deviation) {
  return std::exp(normal_number(g, mean, deviation));
}
LT_KERNEL(log_normal_number);

double cauchy_number(Generator& g, double median, double scale) {
  return median + scale * std::tan(kTwoPi / 2 * (g.uniform() - 0.5));
}
LT_KERNEL(cauchy_number);

double exponential_number(Generator& g, double rate) {
  return -1 / rate * std::log(1 - g.uniform());
}
LT_KERNEL(exponential_number);

double geometric_number(Generator& g, double p) {
  require(p > 0 && p < 1, "the probability must be > 0 and < 1, got ", p);
  return std::trunc(std::log(1 - g.uniform()) / std::log(p)) + 1;
}
LT_KERNEL(geometric_number);

template <auto Draw, class... Parameters>
void fill_by(Tensor& out, Generator& g, Parameters... parameters) {
  fill_with(out, [&] { return Draw(g, parameters...); });
}
LT_KERNEL_NAMED("log_normal", fill_by<log_normal_number, double, double>);
LT_KERNEL_NAMED("cauchy", fill_by<cauchy_number, double, double>);
LT_KERNEL_NAMED("exponential", fill_by<exponential_number, double>);
LT_KERNEL_NAMED("geometric", fill_by<geometric_number, double>);

// One word, whatever the range: past 2^32 values, only the lowest 2^32 are ever drawn.
int64_t integer_number(Generator& g, int64_t low, int64_t high) {
  require(high >= low, "upper bound must be larger than lower bound, got ", low, " to ", high);
  const uint64_t count = static_cast<uint64_t>(high - low) + 1;
  return low + static_cast<int64_t>(count ? g.next() % count : g.next());
}
LT_KERNEL(integer_number);
LT_KERNEL_NAMED("integers", fill_by<integer_number, int64_t, int64_t>);

// Non-negative integers, up to the largest that the type holds exactly.
void any_integers(Tensor& out, Generator& g) {
  constexpr int64_t kWord = 0xffffffff;
  constexpr int64_t largest[] = {0xff, 0x7f, 0x7fff, 0x7fffffff, kWord, 0, 1 << 24, kWord};
  fill_by<integer_number, int64_t, int64_t>(out, g, 0, largest[out.type]);
}
LT_KERNEL(any_integers);

void bernoulli_each(Tensor& out, Generator& g, const Tensor& probabilities) {
  require_same_count(out, probabilities);
  const Tensor chances = probabilities.to(LT_DOUBLE).clone();
  const double* next = chances.data<double>();
  std::for_each(next, next + chances.numel(), require_probability);
  fill_with(out, [&] { return g.uniform() <= *next++; });
}
LT_KERNEL(bernoulli_each);

void randperm(Tensor& out, Generator& g, int64_t count, int base) {
  require(count > 0, "the count must be strictly positive, got ", count);
  const Tensor order(LT_LONG, {count});
  int64_t* values = order.data<int64_t>();
  for (int64_t i = 0; i < count; ++i) values[i] = i + base;
  for (int64_t i = 0; i + 1 < count; ++i) std::swap(values[i], values[i + g.next() % (count - i)]);
  out.resize({count});
  copy(out, order);
}
LT_KERNEL(randperm);

}  // namespace
}  // namespace lt::random
