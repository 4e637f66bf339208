// Reading and writing through a tensor of indices. Indices count from `base`, and all are checked
// before anything is written.
#include "core/kernel.h"
#include "core/loop.h"
#include "ops/offsets.h"

namespace lt::ops {
namespace {

// A contiguous copy of `index` that counts from 0, for dimension `d` of `x`.
Tensor checked_positions(const Tensor& index, int base, const Tensor& x, int64_t d,
                         const char* complaint) {
  x.require_dim(d);
  index.require_type(LT_LONG);
  const Tensor positions = index.clone();
  int64_t* at = positions.data<int64_t>();
  for (int64_t i = 0, count = index.numel(), size = x.size[d]; i < count; ++i) {
    require(at[i] >= base && at[i] - base < size, complaint, ": ", at[i], " in dimension ",
            d + base, " of size ", size);
    at[i] -= base;
  }
  return positions;
}

Tensor slice_positions(const Tensor& index, int base, const Tensor& x, int64_t d) {
  require(index.dim() == 1, "Index is supposed to be a vector, got size ", index);
  return checked_positions(index, base, x, d, "index out of range");
}

Tensor element_positions(const Tensor& index, int base, const Tensor& x, int64_t d) {
  x.require_dim(d);
  require(index.dim() == x.dim() && index.shape().with(d, x.size[d]) == x.shape(),
          "expected the tensor ", x, " and the index ", index,
          " to have the same size apart from dimension ", d + base);
  return checked_positions(index, base, x, d, "Invalid index");
}

// What is done with an element of the indexed tensor and its partner, one pair or a run at a time.
struct Read {
  static constexpr bool kWrites = false;
  template <class T>
  static void apply(T* indexed, T* partner, int64_t count) {
    std::memcpy(partner, indexed, count * sizeof(T));
  }
};

struct Write {
  static constexpr bool kWrites = true;
  template <class T>
  static void apply(T* indexed, T* partner, int64_t count) {
    std::memcpy(indexed, partner, count * sizeof(T));
  }
};

struct Add {
  static constexpr bool kWrites = true;
  template <class T>
  static void apply(T* indexed, T* partner, int64_t count) {
    for (int64_t i = 0; i < count; ++i) indexed[i] += partner[i];
  }
};

// Calls `body(T* indexed, T* partner)`. Only adding needs to know more than the width of a type.
template <class Action, class Body>
void with_elements(const Tensor& indexed, const Tensor& partner, const Body& body) {
  partner.require_type(indexed.type);
  if (partner.numel() == 0) return;
  const auto typed = [&](auto zero) {
    using T = decltype(zero);
    body(reinterpret_cast<T*>(indexed.bytes()), reinterpret_cast<T*>(partner.bytes()));
  };
  if constexpr (std::is_same_v<Action, Add>) {
    with_numeric(indexed.type, typed);
  } else {
    with_width(element_size(indexed.type), typed);
  }
}

// Writes keep to one thread and to their order, because indices may repeat.
template <class Action>
int64_t grain_of(int64_t cost) {
  return Action::kWrites ? INT64_MAX : grain_for(cost);
}

// Pairs slice positions[j] of `x` with slice j of `partner`, along `d`.
template <class Action>
void pair_slices(const Tensor& x, int64_t d, const Tensor& positions, const Tensor& partner) {
  const Offsets x_outer(x, 0, d), x_inner(x, d + 1, x.dim());
  const Offsets outer(partner, 0, d), inner(partner, d + 1, x.dim());
  const int64_t* at = positions.data<int64_t>();
  const int64_t count = positions.numel(), length = inner.count();
  const int64_t x_step = x.stride[d], step = partner.stride[d];
  const bool dense = x_inner.is_dense() && inner.is_dense();
  with_elements<Action>(x, partner, [&](auto* x_data, auto* data) {
    parallel_for(outer.count() * count, grain_of<Action>(length), [&](int64_t begin, int64_t end) {
      for (int64_t block = begin / count; block * count < end; ++block) {
        auto *x_block = x_data + x_outer[block], *partners = data + outer[block];
        const int64_t last = std::min(count, end - block * count);
        for (int64_t j = std::max<int64_t>(0, begin - block * count); j < last; ++j) {
          auto *a = x_block + at[j] * x_step, *b = partners + j * step;
          if (length == 1) {
            Action::apply(a, b, 1);
          } else if (dense) {
            Action::apply(a, b, length);
          } else {
            for (int64_t i = 0; i < length; ++i) Action::apply(a + x_inner[i], b + inner[i], 1);
          }
        }
      }
    });
  });
}

// Pairs each element of `partner` with the one of `x` that lies at its position along `d`.
template <class Action>
void pair_elements(const Tensor& x, int64_t d, const Tensor& positions, const Tensor& partner) {
  Tensor origins = x;
  origins.size[d] = positions.size[d];
  origins.stride[d] = 0;
  const int last = x.dim() - 1;
  const Offsets x_rows(origins, 0, last), rows(partner, 0, last);
  const int64_t* at = positions.data<int64_t>();
  const int64_t length = positions.size[last], jump = x.stride[d];
  const int64_t x_step = origins.stride[last], step = partner.stride[last];
  with_elements<Action>(x, partner, [&](auto* x_data, auto* data) {
    parallel_for(rows.count(), grain_of<Action>(length), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        auto *a = x_data + x_rows[row], *b = data + rows[row];
        for (int64_t i = 0; i < length; ++i) {
          Action::apply(a + i * x_step + at[row * length + i] * jump, b + i * step, 1);
        }
      }
    });
  });
}

Tensor apart_from(const Tensor& x, const Tensor& source) {
  return may_overlap(x, source) ? source.clone() : source;
}

// One number, seen as a tensor of these sizes.
Tensor constant(int type, const Shape& sizes, double value) {
  Shape ones = sizes;
  for (int d = 0; d < sizes.dim(); ++d) ones[d] = 1;
  const Tensor one(type, ones);
  fill(one, value);
  return one.expand(sizes);
}

void index_select(Tensor& out, const Tensor& source, int64_t d, const Tensor& index, int base) {
  const Tensor x = source, positions = slice_positions(index, base, x, d);
  out.resize(x.shape().with(d, positions.numel()));
  const DenseResult result(out, {&x});
  pair_slices<Read>(x, d, positions, result);
  result.finish();
}
LT_KERNEL(index_select);

// The slices of `source` need the element count of those of `x`, but not their shape.
template <class Action>
void write_slices(Tensor& x, int64_t d, const Tensor& index, const Tensor& source, int base) {
  const Tensor positions = slice_positions(index, base, x, d);
  const int64_t count = positions.numel();
  source.require_dim(d);
  require(source.size[d] == count, "Number of indices should be equal to source:size(dim): ", count,
          " indices for a source of size ", source);
  const Shape sizes = x.shape().with(d, count);
  if (source.shape() == sizes) return pair_slices<Action>(x, d, positions, apart_from(x, source));
  if (count > 0) require_same_count(x.select(d, 0), source.select(d, 0));
  const Tensor reshaped(source.type, sizes);
  for (int64_t j = 0; j < count; ++j) copy(reshaped.select(d, j), source.select(d, j));
  pair_slices<Action>(x, d, positions, reshaped);
}
LT_KERNEL_NAMED("index_copy", write_slices<Write>);
LT_KERNEL_NAMED("index_add", write_slices<Add>);

void index_fill(Tensor& x, int64_t d, const Tensor& index, double value, int base) {
  const Tensor positions = slice_positions(index, base, x, d);
  const Shape sizes = x.shape().with(d, positions.numel());
  pair_slices<Write>(x, d, positions, constant(x.type, sizes, value));
}
LT_KERNEL(index_fill);

void gather(Tensor& out, const Tensor& source, int64_t d, const Tensor& index, int base) {
  const Tensor x = source, positions = element_positions(index, base, x, d);
  out.resize_as(positions);
  const DenseResult result(out, {&x});
  pair_elements<Read>(x, d, positions, result);
  result.finish();
}
LT_KERNEL(gather);

// `source` may be longer than `index` along `d`.
template <class Action>
void write_elements(Tensor& x, int64_t d, const Tensor& index, const Tensor& source, int base) {
  const Tensor positions = element_positions(index, base, x, d);
  require(source.dim() == x.dim() && source.size[d] >= index.size[d] &&
              source.shape().with(d, index.size[d]) == index.shape(),
          "a source of size ", source, " does not fit an index of size ", index);
  pair_elements<Action>(x, d, positions, apart_from(x, source.narrow(d, 0, index.size[d])));
}
LT_KERNEL_NAMED("scatter", write_elements<Write>);
LT_KERNEL_NAMED("scatter_add", write_elements<Add>);

void scatter_fill(Tensor& x, int64_t d, const Tensor& index, double value, int base) {
  const Tensor positions = element_positions(index, base, x, d);
  pair_elements<Write>(x, d, positions, constant(x.type, positions.shape(), value));
}
LT_KERNEL(scatter_fill);

}  // namespace
}  // namespace lt::ops
