#include "nn/convolution/frames.h"

#include "core/parallel.h"
#include "ops/blas.h"

namespace lt {
namespace {

// Calls body(window's part, frame or null) for each tap of windows [first, first + count).
template <class T, class Body>
void for_taps(const ConvolutionJob& job, T* windows, T* input, int64_t first, int64_t count,
              Body body) {
  const Axis& time = job.width;
  for (int64_t row = first; row < first + count; ++row) {
    T* const sequence = input + row / time.out * time.in * job.channels;
    for (int64_t tap = 0, at = row % time.out; tap < time.kernel; ++tap, windows += job.channels) {
      const int64_t frame = time.source(at, tap);
      body(windows, frame >= 0 && frame < time.in ? sequence + frame * job.channels : nullptr);
    }
  }
}

template <class T>
void unfold(const ConvolutionJob& job, const Tensor& windows, const Tensor& input, int64_t first) {
  const int64_t width = windows.size[1], features = job.channels;
  parallel_for(windows.size[0], grain_for(width), [&](int64_t begin, int64_t end) {
    for_taps(job, windows.data<T>() + begin * width, input.data<T>(), first + begin, end - begin,
             [=](T* part, const T* frame) {
               frame ? std::copy_n(frame, features, part) : std::fill_n(part, features, T{0});
             });
  });
}

// Windows overlap, so threads share out the features.
template <class T>
void fold(const ConvolutionJob& job, const Tensor& windows, const Tensor& input, int64_t first) {
  const int64_t grain = std::max<int64_t>(32, grain_for(windows.size[0] * job.width.kernel));
  parallel_parts(job.channels, part_count(job.channels, grain), [&](int64_t begin, int64_t end) {
    for_taps(job, windows.data<T>(), input.data<T>(), first, windows.size[0],
             [=](const T* __restrict part, T* __restrict frame) {
               for (int64_t i = begin; frame && i < end; ++i) frame[i] += part[i];
             });
  });
}

}  // namespace

bool lie_as_frames(const ConvolutionJob& job, const Tensor& input, const Tensor& output,
                   const Tensor& weight) {
  const auto by_frames = [](const Tensor& x) { return x.transpose(1, 2).is_contiguous(); };
  return input.dim() == 3 && job.groups == 1 && job.batch > 0 &&
         std::min(job.channels, job.filters) >= 8 && by_frames(input) && by_frames(output) &&
         by_frames(weight) && !may_overlap(input, output) && !may_overlap(input, weight) &&
         !may_overlap(output, weight);
}

void convolve_frames(const ConvolutionJob& job, const Tensor& input, const Tensor& output,
                     const Tensor& weight) {
  constexpr int64_t kWindowsAtOnce = 768;
  const Tensor results = output.transpose(1, 2).view({-1, job.filters});
  const Tensor filters = weight.transpose(1, 2).view({job.filters, -1});
  const int64_t count = results.size[0], turns = (count - 1) / kWindowsAtOnce + 1;
  const Tensor room(job.type, {(count - 1) / turns + 1, filters.size[1]});
  if (job.pass == ConvolutionJob::kInputGradient) fill(input.transpose(1, 2), 0);
  with_float(job.type, [&](auto zero) {
    using T = decltype(zero);
    for (int64_t turn = 0; turn < turns; ++turn) {
      const int64_t first = part_start(count, turns, turn),
                    rows = part_start(count, turns, turn + 1) - first;
      const Tensor windows = room.narrow(0, 0, rows), some = results.narrow(0, first, rows);
      if (job.pass == ConvolutionJob::kInputGradient) {
        multiply({windows, some, filters});
        fold<T>(job, windows, input, first);
        continue;
      }
      unfold<T>(job, windows, input, first);
      job.pass == ConvolutionJob::kForward
          ? multiply({some, windows, filters.transpose(0, 1), 0, 1, nullptr, job.bias})
          : multiply({filters, some.transpose(0, 1), windows, 1, job.scale});
    }
  });
}

}  // namespace lt
