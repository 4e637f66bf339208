#include "nn/spatial/resampling.h"

namespace lt::spatial {
namespace {

// The longest stretch of a row whose sources are adjacent: the middle of a padded row.
struct Stretch {
  explicit Stretch(const std::vector<int64_t>& sources) {
    for (int64_t i = 0, start = 0; i < static_cast<int64_t>(sources.size()); ++i) {
      if (sources[i] == Selection::kConstant) {
        start = i + 1;
        continue;
      }
      if (i > start && sources[i] != sources[i - 1] + 1) start = i;
      if (i + 1 - start > count) first = start, count = i + 1 - start, source = sources[start];
    }
  }

  // Calls `visit(i)` for the other positions of a row.
  template <class Visit>
  void for_the_rest(int64_t width, Visit visit) const {
    const int64_t begin = first, end = first + count;
    for (int64_t i = 0; i < begin; ++i) visit(i);
    for (int64_t i = end; i < width; ++i) visit(i);
  }

  int64_t first = 0, count = 0, source = 0;
};

// Calls `visit(offset)` for each output row with the start of its input row, or kConstant.
template <class Visit>
void for_each_source_row(const Selection& selection, const Visit& visit) {
  const auto& size = selection.input.axis;
  for (const int64_t z : selection.along[0]) {
    for (const int64_t y : selection.along[1]) {
      visit(z < 0 || y < 0 ? Selection::kConstant : (z * size[1] + y) * size[2]);
    }
  }
}

template <class Bits>
void select_plane(Bits* out, const Bits* in, const Selection& selection, const Stretch stretch,
                  Bits constant) {
  const int64_t width = selection.output.axis[2], *const columns = selection.along[2].data();
  int64_t previous = Selection::kConstant;
  for_each_source_row(selection, [&](int64_t start) {
    if (start == Selection::kConstant) {
      std::fill_n(out, width, constant);
    } else if (start == previous) {
      std::copy_n(out - width, width, out);
    } else {
      const Bits* const row = in + start;
      std::copy_n(row + stretch.source, stretch.count, out + stretch.first);
      stretch.for_the_rest(
          width, [=](int64_t i) { out[i] = columns[i] < 0 ? constant : row[columns[i]]; });
    }
    previous = start;
    out += width;
  });
}

// Calls `visit(position, weight)` for the one or two elements of a blend.
template <class T, class Visit>
void for_each_part(const Blend& blend, const Visit& visit) {
  visit(blend.low, 1 - static_cast<T>(blend.weight));
  if (blend.weight != 0) visit(blend.low + 1, static_cast<T>(blend.weight));
}

template <class T>
void blend_columns(T* out, const T* row, const std::vector<Blend>& columns) {
  for (const Blend blend : columns) {
    T total = 0;
    for_each_part<T>(blend, [&](int64_t x, T part) { total += part * row[x]; });
    *out++ = total;
  }
}

template <class T>
void spread_columns(T* row, const T* in, const std::vector<Blend>& columns) {
  for (const Blend blend : columns) {
    for_each_part<T>(blend, [=, value = *in++](int64_t x, T part) { row[x] += part * value; });
  }
}

// Calls `body(for_each_row)` for each output row with `row` zeroed. `for_each_row(visit)` calls
// `visit(offset, weight)` for each input row that it blends.
template <class T, class Body>
void for_each_output_row(const Interpolation& plan, std::vector<T>& row, const Body& body) {
  const auto& size = plan.input.axis;
  for (const Blend& slices : plan.along[0]) {
    for (const Blend& rows : plan.along[1]) {
      std::fill(row.begin(), row.end(), T{0});
      body([&](const auto& visit) {
        for_each_part<T>(slices, [&](int64_t z, T outer) {
          for_each_part<T>(
              rows, [&](int64_t y, T inner) { visit((z * size[1] + y) * size[2], outer * inner); });
        });
      });
    }
  }
}

}  // namespace

void Selection::apply(Tensor& result, const Tensor& source, double constant) const {
  const Stretch stretch(along[2]);
  const Tensor filler(source.type, {1});
  fill(filler, constant);
  produce(result, output.sizes, source, [&](const Tensor& to, const Tensor& from) {
    with_width(element_size(source.type), [&](auto zero) {
      using Bits = decltype(zero);
      auto* const out = reinterpret_cast<Bits*>(to.bytes());
      const auto* const in = reinterpret_cast<const Bits*>(from.bytes());
      const Bits bits = *reinterpret_cast<const Bits*>(filler.bytes());
      parallel_for(output.count, grain_for(output.area), [&](int64_t begin, int64_t end) {
        for (int64_t p = begin; p < end; ++p) {
          select_plane(out + p * output.area, in + p * input.area, *this, stretch, bits);
        }
      });
    });
  });
}

void Selection::gradient(Tensor& grad_input, const Tensor& grad_output) const {
  require_sizes(grad_output, output.sizes, "gradOutput");
  const Stretch stretch(along[2]);
  const int64_t width = output.axis[2], *const columns = along[2].data();
  map_planes(grad_input, input, grad_output, output, [&](auto zero) {
    using T = decltype(zero);
    return [&](T* out, const T* in, int64_t) {
      std::fill_n(out, input.area, T{0});
      for_each_source_row(*this, [&](int64_t start) {
        if (start != kConstant) {
          add_row(out + start + stretch.source, in + stretch.first, stretch.count);
          stretch.for_the_rest(width, [row = out + start, in, columns](int64_t i) {
            if (columns[i] != kConstant) row[columns[i]] += in[i];
          });
        }
        in += width;
      });
    };
  });
}

void Interpolation::apply(Tensor& result, const Tensor& source) const {
  const int64_t width = input.axis[2];
  map_planes(result, output, source, input, [&](auto zero) {
    using T = decltype(zero);
    return [&, row = std::vector<T>(width)](T* out, const T* in, int64_t) mutable {
      for_each_output_row(*this, row, [&](const auto& for_each_row) {
        for_each_row([&](int64_t start, T part) { add_row(row.data(), in + start, width, part); });
        blend_columns(out, row.data(), along[2]);
        out += output.axis[2];
      });
    };
  });
}

void Interpolation::gradient(Tensor& grad_input, const Tensor& grad_output) const {
  require_sizes(grad_output, output.sizes, "gradOutput");
  const int64_t width = input.axis[2];
  map_planes(grad_input, input, grad_output, output, [&](auto zero) {
    using T = decltype(zero);
    return [&, row = std::vector<T>(width)](T* out, const T* in, int64_t) mutable {
      std::fill_n(out, input.area, T{0});
      for_each_output_row(*this, row, [&](const auto& for_each_row) {
        spread_columns(row.data(), in, along[2]);
        in += output.axis[2];
        for_each_row([&](int64_t start, T part) { add_row(out + start, row.data(), width, part); });
      });
    };
  });
}

}  // namespace lt::spatial
