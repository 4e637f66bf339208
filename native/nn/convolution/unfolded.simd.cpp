// Convolution as a matrix product, for 1x1 kernels, and for many filters on small images. The
// windows of several images are unfolded into columns, which costs little beside their product with
// the weights. Unlike direct convolution, this shares a pass over the weights among images, and
// keeps no copy of their gradient.
#include <vector>

#include "nn/convolution/job.h"
#include "nn/convolution/rows.h"
#include "ops/blas.h"

namespace lt::simd {
namespace {

// `count` neighbouring columns that take evenly spaced elements of a tensor, for one of its
// channels.
struct Run {
  int64_t column, source, count;
};

// A matrix whose columns are output positions, and whose rows are each channel's taps.
class Unfolding {
 public:
  // `batch` is [image][channel][the axes' inputs].
  Unfolding(const Tensor& batch, const Axis (&axes)[3])
      : batch_(batch),
        count_(batch.size[0] * axes[0].out * axes[1].out * axes[2].out),
        step_(axes[2].stride) {
    const auto [depth, height, width] = axes;
    for (int64_t tap = 0; tap < depth.kernel * height.kernel * width.kernel; ++tap) {
      std::vector<Run>& runs = taps_.emplace_back();
      const int64_t x = width.source(0, tap % width.kernel);
      const int64_t begin = outputs_before(0, x),
                    end = std::min(width.out, outputs_before(width.in, x));
      for (int64_t row = 0; begin < end && row < count_ / width.out; ++row) {
        const int64_t z =
            depth.source(row / height.out % depth.out, tap / width.kernel / height.kernel);
        const int64_t y = height.source(row % height.out, tap / width.kernel % height.kernel);
        if (z < 0 || z >= depth.in || y < 0 || y >= height.in) continue;
        const int64_t image = row / height.out / depth.out * batch.stride[0];
        append(runs, {row * width.out + begin,
                      image + (z * height.in + y) * width.in + x + begin * step_, end - begin});
      }
    }
  }

  // Whether the matrix is a view of the batch, as for a 1x1 kernel within one image.
  bool is_view() const {
    return taps_.size() == 1 && taps_[0].size() == 1 && taps_[0][0].count == count_ && step_ == 1 &&
           batch_.size[0] == 1 && batch_.size[2] == count_;
  }

  // That view, or else `spare`, resized.
  Tensor matrix(Tensor& spare) const {
    Tensor view(batch_.type);
    if (is_view()) {
      view.set(batch_.get_storage(), batch_.storageOffset + taps_[0][0].source,
               {batch_.size[1], count_}, {batch_.stride[1], 1});
    } else {
      const int64_t pitch =
          batch_.type == LT_FLOAT ? odd_lines<float>(count_) : odd_lines<double>(count_);
      spare.resize({batch_.size[1] * static_cast<int64_t>(taps_.size()), count_}, {pitch, 1});
      view = spare;
    }
    return view;
  }

  Tensor read(Tensor& spare) const {
    const Tensor unfolded = matrix(spare);
    if (is_view()) return unfolded;
    for_rows(unfolded, [&](auto* row, const auto* channel, const std::vector<Run>& runs) {
      std::fill_n(row, count_, 0);
      for (const Run& run : runs)
        gather_row(row + run.column, channel + run.source, run.count, step_);
    });
    return unfolded;
  }

  // Copies the result of `matrix` into the batch, each of whose elements it must hold once.
  void write_back(const Tensor& unfolded) const {
    if (is_view()) return;
    for_rows(unfolded, [&](const auto* row, auto* channel, const std::vector<Run>& runs) {
      for (const Run& run : runs) copy_row(channel + run.source, row + run.column, run.count);
    });
  }

  // Makes each element of the batch the sum of its places in the result of `matrix`.
  void fold(const Tensor& unfolded) const {
    if (is_view()) return;
    fill(batch_, 0);
    for_rows(unfolded, [&](const auto* row, auto* channel, const std::vector<Run>& runs) {
      for (const Run& run : runs)
        add_to_row(channel + run.source, row + run.column, run.count, step_);
    });
  }

 private:
  // How many outputs see an input before `limit`, if the first sees `origin`.
  int64_t outputs_before(int64_t limit, int64_t origin) const {
    return limit <= origin ? 0 : (limit - origin - 1) / step_ + 1;
  }

  void append(std::vector<Run>& runs, Run run) const {
    if (!runs.empty() && runs.back().column + runs.back().count == run.column &&
        runs.back().source + runs.back().count * step_ == run.source) {
      runs.back().count += run.count;
    } else {
      runs.push_back(run);
    }
  }

  template <class Body>
  void for_rows(const Tensor& unfolded, Body body) const {
    const int64_t taps = taps_.size();
    with_float(batch_.type, [&](auto zero) {
      using T = decltype(zero);
      T *rows = unfolded.data<T>(), *channels = batch_.data<T>();
      parallel_for(batch_.size[1], grain_for(taps * count_), [&](int64_t begin, int64_t end) {
        for (int64_t row = begin * taps; row < end * taps; ++row) {
          body(rows + row * unfolded.stride[0], channels + row / taps * batch_.stride[1],
               taps_[row % taps]);
        }
      });
    });
  }

  const Tensor batch_;
  const int64_t count_, step_;
  std::vector<std::vector<Run>> taps_;
};

void convolve_unfolded(void* description, const Tensor& input, const Tensor& output,
                       const Tensor& weight) {
  const auto& job = *static_cast<const ConvolutionJob*>(description);
  const int64_t per_image = job.depth.out * job.output_plane();
  const Tensor in = input.view({job.batch, job.channels, -1}),
               out = output.view({job.batch, job.filters, -1});
  const Tensor filters = weight.view({job.filters, -1});
  const int64_t columns =
      std::clamp<int64_t>((4 << 20) / element_size(job.type) / filters.size[1], 256, 1024);
  // An image this large is better used where it lies than copied beside others.
  const bool alone = filters.size[1] == job.channels && per_image >= 160;
  const int64_t products =
      parts_of(job.batch, alone ? 1 : std::max<int64_t>(1, columns / per_image));
  Tensor spare_seen(job.type), spare_outputs(job.type);
  for (int64_t i = 0; i < products; ++i) {
    const int64_t first = part_start(job.batch, products, i),
                  images = part_start(job.batch, products, i + 1) - first;
    const Unfolding seen(in.narrow(0, first, images), {job.depth, job.height, job.width});
    const Unfolding outputs(out.narrow(0, first, images), {{}, {}, {per_image, per_image}});
    if (job.pass == ConvolutionJob::kForward) {
      const Tensor result = outputs.matrix(spare_outputs);
      multiply({result, filters, seen.read(spare_seen), 0, 1, job.bias});
      outputs.write_back(result);
    } else if (job.pass == ConvolutionJob::kInputGradient) {
      const Tensor result = seen.matrix(spare_seen);
      gemm(result, 0, 1, filters.transpose(0, 1), outputs.read(spare_outputs));
      seen.fold(result);
    } else {
      gemm(filters, 1, job.scale, outputs.read(spare_outputs),
           seen.read(spare_seen).transpose(0, 1));
    }
  }
}
LT_KERNEL(convolve_unfolded);

}  // namespace
}  // namespace lt::simd
