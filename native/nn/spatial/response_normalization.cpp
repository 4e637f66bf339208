// Local response normalisation across feature maps:
//   scale = k + alpha / size * (the sum of squares over `size` neighbouring maps)
//   output = input * scale^-beta
#include <cmath>

#include "nn/spatial/planes.h"

namespace lt::spatial {
namespace {

// How a batch is cut into jobs, each a run of pixels through all the maps of one sample.
struct Columns {
  static constexpr int64_t kWidth = 256;

  Columns(const Tensor& input, Int size) : planes(sample_or_batch(input, 2), 2) {
    require_steps({size}, 1, 1, "size");
    maps = input.size[input.dim() - 3];
  }

  // Calls `job(offset in the first map, width)`, from any thread.
  template <class Job>
  void each(const Job& job) const {
    const int64_t runs = (planes.area - 1) / kWidth + 1, samples = maps ? planes.count / maps : 0;
    parallel_for(samples * runs, grain_for(8 * maps * kWidth), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t first = i % runs * kWidth;
        job(i / runs * maps * planes.area + first, std::min(kWidth, planes.area - first));
      }
    });
  }

  // Calls `visit(map)` for those from `low` to `high` that exist.
  template <class Visit>
  void for_maps(int64_t low, int64_t high, const Visit& visit) const {
    for (int64_t m = std::max<int64_t>(low, 0); m <= std::min(high, maps - 1); ++m) visit(m);
  }

  Planes planes;
  int64_t maps;
};

// to = from * scale^-beta. Nearly every network has beta 0.75, which two square roots give.
template <class T>
void damp(T* to, const T* from, const T* scale, int64_t count, T beta) {
  if (beta == T{0.75}) {
    for (int64_t i = 0; i < count; ++i) {
      const T root = std::sqrt(scale[i]);
      to[i] = from[i] / (root * std::sqrt(root));
    }
  } else {
    for (int64_t i = 0; i < count; ++i) to[i] = from[i] * std::pow(scale[i], -beta);
  }
}

struct Entries {
  static void forward(const Tensor& input, Tensor& output, Tensor& scale, Int size, double alpha,
                      double beta, double k) {
    const Columns columns(input, size);
    const int64_t area = columns.planes.area;
    produce(output, input.shape(), input, [&](const Tensor& result, const Tensor& source) {
      // As in Torch7, it always has a batch dimension.
      scale.resize_contiguous((source.dim() == 3 ? source.unsqueeze(0) : source).shape());
      with_float(source.type, [&](auto zero) {
        using T = decltype(zero);
        const T *const in = source.data<T>(), weight = alpha / size, floor = k;
        T *const out = result.data<T>(), *const scales = scale.data<T>();
        columns.each([&](int64_t start, int64_t width) {
          for (int64_t map = 0, at = start; map < columns.maps; ++map, at += area) {
            T sums[Columns::kWidth] = {};
            columns.for_maps(map - size / 2, map + (size - 1) / 2, [&](int64_t other) {
              const T* const x = in + start + other * area;
              for (int64_t i = 0; i < width; ++i) sums[i] += x[i] * x[i];
            });
            for (int64_t i = 0; i < width; ++i) scales[at + i] = floor + weight * sums[i];
            damp<T>(out + at, in + at, scales + at, width, beta);
          }
        });
      });
    });
  }

  static void backward(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                       const Tensor& scale, Int size, double alpha, double beta, double) {
    const Columns columns(input, size);
    require_sizes(grad_output, input.shape(), "gradOutput");
    require(scale.numel() == input.numel(), "the last forward pass was not on an input of size ",
            input);
    const int64_t area = columns.planes.area;
    const Tensor dense_input = input.contiguous(), dense_scale = scale.contiguous();
    produce(grad_input, input.shape(), grad_output, [&](const Tensor& result, const Tensor& given) {
      with_float(given.type, [&](auto zero) {
        using T = decltype(zero);
        const T *const in = dense_input.data<T>(), *const scales = dense_scale.data<T>();
        const T *const grad = given.data<T>(), weight = 2 * alpha * beta / size;
        T* const out = result.data<T>();
        columns.each([&](int64_t start, int64_t width) {
          // gradOutput * output / scale, without `output`, which a later layer may have
          // overwritten.
          const Scratch<T> ratios(columns.maps * width);
          for (int64_t map = 0, at = start; map < columns.maps; ++map, at += area) {
            damp<T>(out + at, grad + at, scales + at, width, beta);
            T* const ratio = &ratios[map * width];
            for (int64_t i = 0; i < width; ++i)
              ratio[i] = out[at + i] * in[at + i] / scales[at + i];
          }
          for (int64_t map = 0, at = start; map < columns.maps; ++map, at += area) {
            T sums[Columns::kWidth] = {};
            columns.for_maps(map - (size - 1) / 2, map + size / 2,
                             [&](int64_t other) { add_row(sums, &ratios[other * width], width); });
            for (int64_t i = 0; i < width; ++i) out[at + i] -= weight * in[at + i] * sums[i];
          }
        });
      });
    });
  }
};
LT_THNN_LAYER(SpatialCrossMapLRN, Entries);

}  // namespace
}  // namespace lt::spatial
