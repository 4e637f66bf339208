// Resizes along the rows and then along the columns. Positions are floats, and bytes are rounded
// between the two passes, because Torch7's values depend on both.
#include <vector>

#include "image/interpolation.h"
#include "image/pixels.h"

namespace lt::image {
namespace {

// Each element of a resized line is a weighted sum of a run of the source's, over a divisor.
class Filter {
 public:
  struct Run {
    int64_t first, count, first_weight;
    float divisor;
  };
  std::vector<Run> runs;
  std::vector<float> weights;

  Filter(int64_t from, int64_t to, Interpolation mode) : last_(from - 1) {
    runs.reserve(to);
    const float ratio = float(from) / float(to);
    const float step = to > 1 ? float(from - 1) / float(to - 1) : 0;
    for (int64_t i = 0; i < to; ++i) {
      if (from == to || from == 1) {
        add(std::min(i, last_), {1});
      } else if (mode == kNearest) {
        add(whole(i * ratio), {1});
      } else if (mode == kBilinear && to < from) {
        add_average(i * ratio, (i + 1) * ratio);
      } else if (i == to - 1 || whole(i * step) == last_) {
        add(last_, {1});
      } else if (mode == kBilinear || from == 2) {
        const float fraction = i * step - whole(i * step);
        add(whole(i * step), {1 - fraction, fraction});
      } else {
        add_cubic(i * step);
      }
    }
  }

 private:
  int64_t whole(float position) const { return std::min(int64_t(position), last_); }

  void add(int64_t first, std::initializer_list<float> run) {
    runs.push_back({first, int64_t(run.size()), int64_t(weights.size()), 1});
    weights.insert(weights.end(), run);
  }

  void extend(float weight) {
    weights.push_back(weight);
    ++runs.back().count;
    runs.back().divisor += weight;
  }

  void add_average(float begin, float end) {
    const int64_t first = whole(begin), stop = std::min(int64_t(end), last_ + 1);
    if (stop <= first) return add(first, {1});  // floats cannot tell these positions apart
    add(first, {1 - (begin - first)});
    runs.back().divisor = weights.back();
    for (int64_t i = first + 1; i < stop; ++i) extend(1);
    if (stop <= last_ && end > stop) extend(end - stop);
  }

  // The line continues straight beyond its ends.
  void add_cubic(float position) {
    const int64_t at = whole(position);
    const auto [a, b, c, d] = cubic_weights(position - at);
    if (at == 0) return add(0, {b + 2 * a, c - a, d});
    if (at + 1 == last_) return add(at - 1, {a, b - d, c + 2 * d});
    add(at - 1, {a, b, c, d});
  }

  int64_t last_;
};

template <class T>
void resize_rows(T* out, const T* in, int64_t rows, int64_t width, const Filter& filter) {
  const int64_t new_width = filter.runs.size();
  parallel_for(rows, grain_for(filter.weights.size()), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      T* target = out + row * new_width;
      for (const Filter::Run& run : filter.runs) {
        const T* source = in + row * width + run.first;
        const float* weight = filter.weights.data() + run.first_weight;
        Mix<T> sum = weight[0] * Mix<T>(source[0]);
        for (int64_t k = 1; k < run.count; ++k) sum += weight[k] * Mix<T>(source[k]);
        *target++ = to_pixel<T>(sum / run.divisor);
      }
    }
  });
}

template <class T>
void resize_columns(T* out, const T* in, const Layout& to, int64_t height, const Filter& filter) {
  const int64_t width = to.width;
  parallel_for(to.channels * to.height, grain_for(2 * width), [&](int64_t begin, int64_t end) {
    std::vector<Mix<T>> buffer(width);
    Mix<T>* const sums = buffer.data();
    for (int64_t row = begin, count = width; row < end; ++row) {
      const Filter::Run run = filter.runs[row % to.height];
      const T* source = in + (row / to.height * height + run.first) * count;
      std::fill_n(sums, count, 0);
      for (int64_t k = 0; k < run.count; ++k, source += count) {
        const Mix<T> weight = filter.weights[run.first_weight + k];
        for (int64_t x = 0; x < count; ++x) sums[x] += weight * source[x];
      }
      T* target = out + row * count;
      for (int64_t x = 0; x < count; ++x) target[x] = to_pixel<T>(sums[x] / run.divisor);
    }
  });
}

// Stretches `source` to the sizes that `out` has.
void image_scale(Tensor& out, const Tensor& source, const char* mode_name) {
  const Interpolation mode = interpolation_named(mode_name, kBicubic);
  const Layout from(source, "src"), to(out, "dst");
  require_same_type(out, source);
  require_same_depth(to, from);
  with_pixel(source.type, [&](auto zero) {
    using T = decltype(zero);
    const Tensor in = source.contiguous();
    const Tensor between(in.type, {from.channels, from.height, to.width});
    const DenseResult result(out);
    resize_rows(between.data<T>(), in.data<T>(), from.channels * from.height, from.width,
                Filter(from.width, to.width, mode));
    resize_columns(result.data<T>(), between.data<T>(), to, from.height,
                   Filter(from.height, to.height, mode));
    result.finish();
  });
}
LT_KERNEL(image_scale);

}  // namespace
}  // namespace lt::image
