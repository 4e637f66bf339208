// TH's convolutions of single planes and volumes. A plane is a volume of depth 1.
#include <array>
#include <string_view>

#include "core/parallel.h"
#include "th/support.h"

namespace lt::th {
namespace {

using Triple = std::array<int64_t, 3>;

struct Method {
  bool full, flipped, spaced;
};
constexpr Method kSpaced{false, false, true};

Method method_of(const char* region, const char* kind) {
  require(*region == 'V' || *region == 'F', "type of convolution can be 'V' or 'F'");
  require(*kind == 'X' || *kind == 'C', "type of convolution can be 'X' or 'C'");
  // Spreading each input over the output flips the kernel once already.
  return {*region == 'F', (*kind == 'C') != (*region == 'F'), false};
}

struct Geometry {
  Triple in, kernel, step;
  Method method;

  Triple out() const {
    Triple sizes;
    for (int d = 0; d < 3; ++d) {
      require(step[d] >= 1, "a stride must be positive, got ", step[d]);
      const int64_t reach = (kernel[d] - 1) * (method.spaced ? step[d] : 1) + 1;
      require(method.full || in[d] >= reach, "the input is smaller than the kernel");
      sizes[d] = method.full ? (in[d] - 1) * step[d] + reach
                             : (in[d] - reach) / (method.spaced ? 1 : step[d]) + 1;
    }
    return sizes;
  }
};

int64_t volume(const Triple& sizes) { return sizes[0] * sizes[1] * sizes[2]; }

template <class T>
void add_row(T* to, int64_t to_step, const T* from, int64_t from_step, int64_t count, T weight) {
  if (to_step == 1 && from_step == 1) {
    for (int64_t i = 0; i < count; ++i) to[i] += weight * from[i];
  } else {
    for (int64_t i = 0; i < count; ++i) to[i * to_step] += weight * from[i * from_step];
  }
}

// Each element of the kernel pairs the smaller of the two volumes with a lattice in the larger.
template <class T>
[[gnu::noinline]] void accumulate(T* out, T alpha, const T* in, const T* kernel,
                                  const Geometry& g) {
  const auto [full, flipped, spaced] = g.method;
  const Triple made = g.out(), small = full ? g.in : made, large = full ? made : g.in;
  const Triple ones{1, 1, 1}, step = spaced ? ones : g.step, gap = spaced ? g.step : ones;
  for (int64_t tap = 0, taps = volume(g.kernel); tap < taps; ++tap) {
    const T weight = alpha * kernel[flipped ? taps - 1 - tap : tap];
    const int64_t t = tap / g.kernel[2] / g.kernel[1] * gap[0];
    const int64_t h = tap / g.kernel[2] % g.kernel[1] * gap[1], w = tap % g.kernel[2] * gap[2];
    for (int64_t z = 0; z < small[0]; ++z) {
      for (int64_t y = 0; y < small[1]; ++y) {
        const int64_t near = (z * small[1] + y) * small[2];
        const int64_t far = ((z * step[0] + t) * large[1] + y * step[1] + h) * large[2] + w;
        add_row(out + (full ? far : near), full ? step[2] : 1, in + (full ? near : far),
                full ? 1 : step[2], small[2], weight);
      }
    }
  }
}

// The sizes of the leading dimensions, which the table calls b, i and o.
class Letters {
 public:
  void read(std::string_view names, const Tensor& x, int trailing) {
    require(x.dim() == int(names.size()) + trailing, names.size() + trailing,
            "D Tensor expected, got one of size ", x);
    for (size_t d = 0; d < names.size(); ++d) {
      int64_t& size = sizes_[slot(names[d])];
      require(!size || size == x.size[d], "invalid number of planes: ", size, " and ", x.size[d]);
      size = x.size[d];
    }
  }

  int64_t size(char name) const { return std::max<int64_t>(sizes_[slot(name)], 1); }

  int64_t count(std::string_view names) const {
    int64_t product = 1;
    for (const char name : names) product *= size(name);
    return product;
  }

  // Sets these letters' part of `at` to their combination number `n`.
  void place(std::string_view names, int64_t n, Triple& at) const {
    for (auto name = names.rbegin(); name != names.rend(); n /= size(*name++)) {
      at[slot(*name)] = n % size(*name);
    }
  }

  int64_t number(std::string_view names, const Triple& at) const {
    int64_t n = 0;
    for (const char name : names) n = n * size(name) + at[slot(name)];
    return n;
  }

 private:
  static int slot(char name) { return name == 'b' ? 0 : name == 'i' ? 1 : 2; }
  Triple sizes_{};
};

Triple last(const Shape& values, int count) {
  Triple padded{1, 1, 1};
  std::copy(values.end() - count, values.end(), padded.end() - count);
  return padded;
}

struct Names {
  std::string_view out, in, kernels;
};

void convolve(void* result, double beta, double alpha, const void* x, const void* filters,
              const Names& names, const Shape& steps, Method method) {
  const Tensor in = tensor(x).contiguous(), kernels = tensor(filters).contiguous();
  const int dims = steps.dim();
  Letters letters;
  letters.read(names.in, in, dims);
  letters.read(names.kernels, kernels, dims);
  const Geometry g{last(in.shape(), dims), last(kernels.shape(), dims), last(steps, dims), method};
  const Triple made = g.out();
  Shape shape;
  for (const char name : names.out) shape.push_back(letters.size(name));
  for (int d = 3 - dims; d < 3; ++d) shape.push_back(made[d]);
  std::string summed;
  for (const char name : {'b', 'i', 'o'})
    summed.append(names.out.find(name) == names.out.npos, name);

  Tensor& target = tensor(result);
  const int64_t before = target.numel();
  target.resize(shape);
  const DenseResult out(target, {&in, &kernels}, DenseResult::kAccumulate);
  beta == 0 || before != out.numel() ? fill(out, 0) : run("mul_scalar", &out, &out, beta);
  with_numeric(out.type, [&](auto zero) {
    using T = decltype(zero);
    T* const first = out.data<T>();
    const T *inputs = in.data<T>(), *weights = kernels.data<T>();
    const int64_t terms = letters.count(summed), cost = terms * volume(made) * volume(g.kernel);
    parallel_for(letters.count(names.out), grain_for(cost), [&](int64_t begin, int64_t end) {
      Triple at{};
      for (int64_t n = begin * terms; n < end * terms; ++n) {
        letters.place(names.out, n / terms, at);
        letters.place(summed, n % terms, at);
        accumulate(first + n / terms * volume(made), convert<T>(alpha),
                   inputs + letters.number(names.in, at) * volume(g.in),
                   weights + letters.number(names.kernels, at) * volume(g.kernel), g);
      }
    });
  });
  out.finish();
}

}  // namespace
}  // namespace lt::th

#define TH_GENERIC_FILE "functions/convolution.h"
#include "TH/THGenerateAllTypes.h"
