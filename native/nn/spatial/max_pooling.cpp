// Max pooling, its gradient, and unpooling.
#include "nn/spatial/pooling.h"

namespace lt::spatial {
namespace {

void find_maxima(const Tensor& output, const Tensor& indices, const Tensor& input,
                 const Regions& regions, Rules rules) {
  static const auto kernel = tuned<FindMaxima>("find_maxima");
  kernel(output, indices, input, const_cast<Regions*>(&regions), rules == Rules::kPyTorch);
}

// Like `produce`, with `body(output, indices, input)`.
template <class Body>
void produce_with_indices(Tensor& output, Tensor& indices, const Shape& sizes, const Tensor& input,
                          const Body& body) {
  indices.require_type(LT_LONG);
  produce(output, sizes, input, [&](const Tensor& values, const Tensor& dense_input) {
    indices.resize(sizes);
    const DenseResult places(indices);
    body(values, places, dense_input);
    places.finish();
  });
}

// Graham's pseudorandom windows (arXiv:1412.6071), computed in T as in Torch7 and PyTorch.
template <class T>
void place_windows(std::vector<Span>& spans, int64_t size, int64_t kernel, T sample) {
  require(sample >= 0 && sample <= 1, "a random sample must be from 0 to 1, got ", double{sample});
  const int64_t last = spans.size() - 1, room = size - kernel;
  const T step = last ? static_cast<T>(room) / last : 0;
  for (int64_t i = 0; i <= last; ++i) {
    const auto start =
        static_cast<int64_t>((i + sample) * step) - static_cast<int64_t>(sample * step);
    const int64_t first = i == last ? room : std::min(start, room);
    spans[i] = {first, first, kernel, kernel};
  }
}

[[noreturn]] void bad_index(int64_t index, int64_t base, int64_t area) {
  fail("found an invalid max index ", index, ": the plane's run from ", base, " to ",
       base + area - 1);
}

// Calls `visit(i, place)` for each of a plane's indices that names a place.
template <class Visit>
void for_each_index(const int64_t* indices, int64_t count, int64_t base, int64_t area,
                    const Visit& visit) {
  for (int64_t i = 0; i < count; ++i) {
    const int64_t place = indices[i] - base;
    if (static_cast<uint64_t>(place) < static_cast<uint64_t>(area)) {
      visit(i, place);
    } else if (place != -1) {
      bad_index(indices[i], base, area);
    }
  }
}

void require_same_planes(const Shape& sizes, const Tensor& indices, int rank) {
  require(ending_in(sizes, last_sizes(indices.shape(), rank)) == indices.shape(),
          "indices of size ", indices, " do not belong to a tensor of size ", sizes);
}

}  // namespace

void max_pool(Tensor& output, Tensor& indices, const Tensor& input, const Regions& regions,
              Rules rules) {
  produce_with_indices(output, indices, regions.output.sizes, input,
                       [&](const Tensor& values, const Tensor& places, const Tensor& dense) {
                         find_maxima(values, places, dense, regions, rules);
                       });
}

void fractional_max_pool(Tensor& output, Tensor& indices, const Tensor& input, const Shape& kernel,
                         const Shape& counts, const Tensor& samples, Rules rules) {
  const int rank = counts.dim();
  require_steps(kernel, rank, 1, "pool size");
  const Planes from(input.shape(), rank), to(ending_in(from.sizes, counts), rank);
  const Shape sizes = last_sizes(from.sizes, rank);
  for (int d = 0; d < rank; ++d) {
    require(counts[d] + kernel[d] - 1 <= sizes[d], "pool size ", kernel, " and output size ",
            counts, " are too large for an input of size ", input);
  }
  require(samples.numel() == from.count * rank, "expected ", rank, " random samples for each of ",
          from.count, " planes, got ", samples);
  const Tensor dense_samples = samples.contiguous();
  const auto pool = [&](const Tensor& values, const Tensor& places, const Tensor& dense) {
    const auto plane = [&](const Tensor& tensor, const Planes& planes, int64_t p) {
      return tensor.view({planes.count, planes.area}).select(0, p);
    };
    with_float(input.type, [&](auto zero) {
      const auto* const sample = dense_samples.data<decltype(zero)>();
      parallel_for(from.count, grain_for(from.area), [&](int64_t begin, int64_t end) {
        Regions regions = Regions::adaptive(sizes, counts);
        for (int64_t p = begin; p < end; ++p) {
          for (int d = 0; d < rank; ++d) {
            place_windows(regions.axes[kAxes - rank + d].spans, sizes[d], kernel[d],
                          sample[(p + 1) * rank - 1 - d]);
          }
          find_maxima(plane(values, to, p), plane(places, to, p), plane(dense, from, p), regions,
                      rules);
        }
      });
    });
  };
  produce_with_indices(output, indices, to.sizes, input, pool);
}

void scatter_in_planes(Tensor& result, const Shape& sizes, const Tensor& values,
                       const Tensor& indices, int rank, int64_t base, Meeting meeting) {
  require(values.has_shape_of(indices), "expected values of the stored indices' size ", indices,
          ", got ", values);
  require_same_planes(sizes, indices, rank);
  const Planes from(values.shape(), rank), to(sizes, rank);
  const Tensor dense_indices = indices.contiguous();
  const int64_t* const all = dense_indices.data<int64_t>();
  map_planes(result, to, values, from, [&](auto zero) {
    using T = decltype(zero);
    return [=, count = from.area, area = to.area](T* out, const T* in, int64_t p) {
      std::fill_n(out, area, zero);
      const auto each = [&](auto put) { for_each_index(all + p * count, count, base, area, put); };
      if (meeting == Meeting::kAdd) {
        each([=](int64_t i, int64_t place) { out[place] += in[i]; });
      } else {
        each([=](int64_t i, int64_t place) { out[place] = in[i]; });
      }
    };
  });
}

void gather_in_planes(Tensor& result, const Tensor& source, const Tensor& indices, int rank,
                      int64_t base) {
  require_same_planes(source.shape(), indices, rank);
  const Planes from(source.shape(), rank), to(indices.shape(), rank);
  const Tensor dense_indices = indices.contiguous();
  const int64_t* const all = dense_indices.data<int64_t>();
  map_planes(result, to, source, from, [&](auto zero) {
    using T = decltype(zero);
    return [&](T* out, const T* in, int64_t p) {
      std::fill_n(out, to.area, T{0});
      for_each_index(all + p * to.area, to.area, base, from.area,
                     [=](int64_t i, int64_t place) { out[i] = in[place]; });
    };
  });
}

}  // namespace lt::spatial
