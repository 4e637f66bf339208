// Bilinear sampling of images at a grid of points, for spatial transformers.
//
// Images are batch x height x width x channels. A grid is batch x rows x columns x (y, x), where -1
// and 1 are the centres of the first and last pixel. Beyond the image there are zeros. The samples
// may share one image, through a batch stride of 0, and then share its gradient too.
#include <array>
#include <cmath>

#include "core/kernel.h"
#include "core/parallel.h"
#include "nn/arguments.h"

namespace lt::nn {
namespace {

// The four pixels around a point.
template <class T>
struct Corners {
  struct Corner {
    int64_t pixel;
    T weight, slope_y, slope_x;
  };
  std::array<Corner, 4> inside;
  int count = 0;
  bool is_nan;

  Corners(const T* point, int64_t height, int64_t width) {
    const T y = (point[0] + 1) * T(height - 1) / 2, x = (point[1] + 1) * T(width - 1) / 2;
    is_nan = std::isnan(y) || std::isnan(x);
    if (!(y >= -1 && y < T(height) && x >= -1 && x < T(width))) return;
    const T top = std::floor(y), left = std::floor(x);
    for (int down = 0; down < 2; ++down) {
      for (int across = 0; across < 2; ++across) {
        const int64_t row = int64_t(top) + down, column = int64_t(left) + across;
        if (row < 0 || row >= height || column < 0 || column >= width) continue;
        const T along_y = down ? y - top : 1 - (y - top);
        const T along_x = across ? x - left : 1 - (x - left);
        inside[count++] = {row * width + column, along_y * along_x, down ? along_x : -along_x,
                           across ? along_y : -along_y};
      }
    }
  }

  const Corner* begin() const { return inside.data(); }
  const Corner* end() const { return inside.data() + count; }
};

// A shared image counts once.
Tensor distinct(const Tensor& images) {
  return images.stride[0] == 0 ? images.narrow(0, 0, 1) : images;
}

struct Sampling {
  Tensor images, grid;
  int64_t batch, height, width, channels, points;

  Sampling(const Tensor& given_images, const Tensor& given_grid)
      : images(given_images), grid(given_grid) {
    require(images.dim() == 4 && images.numel() > 0,
            "expected images of size batch x height x width x channels, got ", images);
    require(grid.dim() == 4 && grid.size[0] == images.size[0] && grid.size[3] == 2,
            "expected a grid of size ", images.size[0], " x rows x columns x 2, got ", grid);
    require_layer_type(images, grid);
    batch = images.size[0], height = images.size[1], width = images.size[2];
    channels = images.size[3], points = grid.size[1] * grid.size[2];
    images = distinct(images).contiguous();
    grid = grid.contiguous();
  }

  Shape result_shape() const { return {batch, grid.size[1], grid.size[2], channels}; }

  // Where a point's image starts among `all`, which is contiguous.
  int64_t image_start(const Tensor& all, int64_t point) const {
    return all.size[0] == 1 ? 0 : point / points * height * width * channels;
  }
};

void grid_sample(Tensor& output, const Tensor& images, const Tensor& grid) {
  const Sampling s(images, grid);
  require_layer_type(output, images);
  output.resize(s.result_shape());
  const DenseResult result(output, {&s.images, &s.grid});
  with_float(result.type, [&](auto zero) {
    using T = decltype(zero);
    const T *const pixels = s.images.data<T>(), *const points = s.grid.data<T>();
    T* const samples = result.data<T>();
    parallel_for(s.batch * s.points, grain_for(4 * s.channels + 16), [&](int64_t p, int64_t end) {
      for (; p < end; ++p) {
        const Corners<T> corners(points + 2 * p, s.height, s.width);
        T* const sample = samples + p * s.channels;
        std::fill_n(sample, s.channels, corners.is_nan ? T(NAN) : zero);
        for (const auto corner : corners) {
          const T* const pixel = pixels + s.image_start(s.images, p) + corner.pixel * s.channels;
          for (int64_t c = 0; c < s.channels; ++c) sample[c] += corner.weight * pixel[c];
        }
      }
    });
  });
  result.finish();
}
LT_KERNEL(grid_sample);

// Each thread takes some channels of every point, so that no two add to one element.
template <class T>
void spread_to_images(const Sampling& s, const Tensor& sums, const T* gradients) {
  const T* const points = s.grid.data<T>();
  T* const pixels = sums.data<T>();
  const int64_t count = s.batch * s.points;
  const int64_t parts = part_count(s.channels, std::max<int64_t>(grain_for(4 * count), 32));
  parallel_parts(s.channels, parts, [&](int64_t first, int64_t end) {
    for (int64_t p = 0; p < count; ++p) {
      const T* const gradient = gradients + p * s.channels;
      for (const auto corner : Corners<T>(points + 2 * p, s.height, s.width)) {
        T* const pixel = pixels + s.image_start(sums, p) + corner.pixel * s.channels;
        for (int64_t c = first; c < end; ++c) pixel[c] += corner.weight * gradient[c];
      }
    }
  });
}

template <class T>
void slopes_of_points(const Sampling& s, T* slopes, const T* gradients) {
  const T *const pixels = s.images.data<T>(), *const points = s.grid.data<T>();
  parallel_for(s.batch * s.points, grain_for(4 * s.channels + 16), [&](int64_t p, int64_t end) {
    for (; p < end; ++p) {
      const T* const gradient = gradients + p * s.channels;
      T slope_y = 0, slope_x = 0;
      for (const auto corner : Corners<T>(points + 2 * p, s.height, s.width)) {
        const T* const pixel = pixels + s.image_start(s.images, p) + corner.pixel * s.channels;
        T product = 0;
        for (int64_t c = 0; c < s.channels; ++c) product += pixel[c] * gradient[c];
        slope_y += corner.slope_y * product;
        slope_x += corner.slope_x * product;
      }
      slopes[2 * p] = slope_y * T(s.height - 1) / 2;
      slopes[2 * p + 1] = slope_x * T(s.width - 1) / 2;
    }
  });
}

// Adds to `grad_images`, which has the images' sizes, and sets `grad_grid`.
void grid_sample_backward(Tensor& grad_images, Tensor& grad_grid, const Tensor& images,
                          const Tensor& grid, const Tensor& grad_output) {
  const Sampling s(images, grid);
  require(grad_output.shape() == s.result_shape(), "gradOutput is ", grad_output,
          ", which does not fit images of ", images, " and a grid of ", grid);
  require(grad_images.has_shape_of(images), "the gradient of images of ", images, " is ",
          grad_images);
  require_separate(grad_grid, &grad_images, "the images' gradient");
  require_layer_type(grad_images, images);
  require_layer_type(grad_output, images);
  const Tensor gradients = grad_output.contiguous(), targets = distinct(grad_images);
  shape_like(grad_grid, s.grid);
  const DenseResult sums(targets, {&s.images, &s.grid, &gradients}, DenseResult::kAccumulate);
  const DenseResult slopes(grad_grid, {&s.images, &s.grid, &gradients, &targets});
  with_float(sums.type, [&](auto zero) {
    using T = decltype(zero);
    spread_to_images(s, sums, gradients.data<T>());
    slopes_of_points(s, slopes.data<T>(), gradients.data<T>());
  });
  sums.finish();
  slopes.finish();
}
LT_KERNEL(grid_sample_backward);

}  // namespace
}  // namespace lt::nn
