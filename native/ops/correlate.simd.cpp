// conv2, conv3, xcorr2 and xcorr3. Layers use the engine of nn/convolution/convolution.h instead.
#include "core/kernel.h"
#include "core/loop.h"

namespace lt::ops {
namespace {

// One spatial dimension: out[i] gets weight[k] * in[i + k - pad].
struct Axis {
  int64_t in = 1, taps = 1, pad = 0;

  int64_t out() const { return in + 2 * pad - taps + 1; }
  // The taps that fall inside the input for out[i].
  int64_t first_tap(int64_t i) const { return std::max<int64_t>(pad - i, 0); }
  int64_t end_tap(int64_t i) const { return std::min(taps, in + pad - i); }
};

// Adds `Taps` taps from `k` in one pass over the part of a row where all of them fall inside the
// input, and one by one at its edges. `step` is -1 where the weights are read backwards.
template <int Taps, class T>
void add_taps(T* __restrict out, const T* in, const T* weights, int64_t step, int64_t k,
              const Axis& axis) {
  T weight[Taps];
  for (int t = 0; t < Taps; ++t) weight[t] = weights[(k + t) * step];
  const int64_t shift = k - axis.pad, last = std::min(axis.out(), axis.in - shift);
  const int64_t begin = std::max<int64_t>(-shift, 0);
  const int64_t end = std::clamp(axis.in - shift - Taps + 1, begin, last);
  const auto add_edge = [&](int64_t from, int64_t to) {
    for (int64_t i = from; i < to; ++i) {
      for (int t = 0; t < Taps; ++t) {
        if (i + shift + t >= 0 && i + shift + t < axis.in) out[i] += weight[t] * in[i + shift + t];
      }
    }
  };
  add_edge(std::max<int64_t>(begin - Taps + 1, 0), begin);
  for (int64_t i = begin; i < end; ++i) {
    T sum = out[i];
    for (int t = 0; t < Taps; ++t) sum += weight[t] * in[i + shift + t];
    out[i] = sum;
  }
  add_edge(end, last);
}

template <class T>
void add_row(T* out, const T* in, const T* weights, int64_t step, const Axis& axis) {
  int64_t k = 0;
  if constexpr (is_float<T>) {
    for (; k + 4 <= axis.taps; k += 4) add_taps<4>(out, in, weights, step, k, axis);
  }
  for (; k < axis.taps; ++k) add_taps<1>(out, in, weights, step, k, axis);
}

// Each output plane sums over `summed` input planes: all of them, or else its own.
template <class T>
void correlate_planes(T* out, const T* in, const T* kernel, int64_t planes, int64_t summed,
                      bool own_plane, bool flip, const Axis (&axes)[3]) {
  const Axis &z = axes[0], &y = axes[1], &x = axes[2];
  const int64_t volume = z.taps * y.taps * x.taps, step = flip ? -1 : 1;
  const int64_t rows = planes * z.out() * y.out();
  parallel_for(rows, grain_for(summed * volume * x.out() / 4), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t j = row % y.out(), i = row / y.out() % z.out(), plane = row / y.out() / z.out();
      for (int64_t s = 0; s < summed; ++s) {
        const T* weights = kernel + (plane * summed + s) * volume + (flip ? volume - 1 : 0);
        const int64_t source = own_plane ? plane : s;
        for (int64_t a = z.first_tap(i); a < z.end_tap(i); ++a) {
          for (int64_t b = y.first_tap(j); b < y.end_tap(j); ++b) {
            const int64_t in_row = (source * z.in + i + a - z.pad) * y.in + j + b - y.pad;
            add_row(out + row * x.out(), in + in_row * x.in,
                    weights + (a * y.taps + b) * x.taps * step, step, x);
          }
        }
      }
    }
  });
}

// `region` is "V" (valid) or "F" (full). The last `spatial` dimensions are correlated; before them
// come none, the planes of both, or the planes of the input and (output, input) of the kernel.
void correlate(Tensor& out, const Tensor& input, const Tensor& weights, const char* region,
               int spatial, bool flip) {
  const Tensor x = input.contiguous(), kernel = weights.contiguous();
  const int leading = x.dim() - spatial, mixing = kernel.dim() - x.dim();
  require((spatial == 2 || spatial == 3) && mixing >= 0 && mixing <= leading && leading <= 1,
          "a kernel of size ", kernel, " does not fit an input of size ", x);
  require(kernel.numel() > 0, "the kernel has no elements: its size is ", kernel);
  require(!leading || kernel.size[mixing] == x.size[0], "invalid number of input planes: input ", x,
          ", kernel ", kernel);
  Axis axes[3];
  Shape sizes = leading ? Shape{kernel.size[0]} : Shape{};
  for (int d = 0; d < spatial; ++d) {
    const int64_t taps = kernel.size[leading + mixing + d];
    const Axis axis{x.size[leading + d], taps, *region == 'F' ? taps - 1 : 0};
    require(axis.out() > 0, "Input image is smaller than kernel: input ", x, ", kernel ", kernel);
    axes[3 - spatial + d] = axis;
    sizes.push_back(axis.out());
  }
  out.resize(sizes);
  const DenseResult result(out, {&x, &kernel});
  fill(result, 0);
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    correlate_planes(result.data<T>(), x.data<T>(), kernel.data<T>(), leading ? sizes[0] : 1,
                     mixing ? x.size[0] : 1, !mixing, flip, axes);
  });
  result.finish();
}
LT_KERNEL(correlate);

}  // namespace
}  // namespace lt::ops
