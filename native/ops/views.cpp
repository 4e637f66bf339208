// Kernels that make or change a header and leave the elements alone.
#include "core/kernel.h"

namespace lt::ops {
namespace {

void set(Tensor& out, const Tensor& x) { out.set(x); }
LT_HEADER_KERNEL(set);

void set_storage(Tensor& out, Storage* storage, int64_t offset, const Shape& sizes,
                 const Shape& strides) {
  out.set(storage, offset, sizes, strides);
}
LT_HEADER_KERNEL(set_storage);

// Cuts a packed list of sizes at the first 0, which is what a 0 means in Lua.
void end_at_zero(void* packed) {
  auto* list = static_cast<int64_t*>(packed);
  list[0] = std::find(list + 1, list + 1 + list[0], 0) - (list + 1);
}
LT_KERNEL(end_at_zero);

void resize(Tensor& x, const Shape& sizes) { x.resize(sizes); }
LT_HEADER_KERNEL(resize);

void resize_strided(Tensor& x, const Shape& sizes, const Shape& strides) {
  x.resize(sizes, strides);
}
LT_HEADER_KERNEL(resize_strided);

void resize_as(Tensor& x, const Tensor& like) { x.resize_as(like); }
LT_HEADER_KERNEL(resize_as);

void narrow(Tensor& out, const Tensor& x, int64_t d, int64_t first, int64_t count) {
  require(count != 0, "out of range: a slice needs at least one element");
  out.set(x);
  out.narrow_here(d, first, count);
}
LT_HEADER_KERNEL(narrow);

void select(Tensor& out, const Tensor& x, int64_t d, int64_t index) {
  out.set(x);
  out.select_here(d, index);
}
LT_HEADER_KERNEL(select);

// `bounds` holds a first and a last index per dimension, from 1; negative ones count from the end.
void sub_ranges(Tensor& out, const Tensor& x, const Shape& bounds) {
  require(bounds.dim() > 0 && bounds.dim() % 2 == 0, "expected pairs of indices, got ",
          bounds.dim(), " numbers");
  Tensor view = x;
  for (int d = 0; d < bounds.dim() / 2; ++d) {
    x.require_dim(d);
    const auto position = [&](int64_t index) {
      const int64_t from_start = index < 0 ? index + x.size[d] : index - 1;
      require(from_start >= 0 && from_start < x.size[d], "index ", index,
              " out of range for dimension ", d + 1, " of size ", x.size[d]);
      return from_start;
    };
    const int64_t first = position(bounds[2 * d]), last = position(bounds[2 * d + 1]);
    require(last >= first, "end smaller than beginning: ", first + 1, " to ", last + 1);
    view.narrow_here(d, first, last - first + 1);
  }
  out.set(view);
}
LT_HEADER_KERNEL(sub_ranges);

void transpose(Tensor& out, const Tensor& x, int64_t a, int64_t b) { out.set(x.transpose(a, b)); }
LT_HEADER_KERNEL(transpose);

void transpose_matrix(Tensor& out, const Tensor& x) {
  require(x.dim() == 2, "Tensor must have 2 dimensions, got size ", x);
  out.set(x.transpose(0, 1));
}
LT_HEADER_KERNEL(transpose_matrix);

// `order` counts dimensions from `base`.
void permute(Tensor& out, const Tensor& x, const Shape& order, int base) {
  require(order.dim() == x.dim(), "Invalid permutation: ", order.dim(), " dimensions for a ",
          x.dim(), "D tensor");
  Tensor view = x;
  uint64_t seen = 0;
  for (int d = 0; d < x.dim(); ++d) {
    const int64_t from = order[d] - base;
    require(from >= 0 && from < x.dim() && !(seen >> from & 1), "Invalid permutation: dimension ",
            order[d], " is out of range or repeated");
    seen |= uint64_t{1} << from;
    view.size[d] = x.size[from];
    view.stride[d] = x.stride[from];
  }
  out.set(view);
}
LT_HEADER_KERNEL(permute);

void unfold(Tensor& out, const Tensor& x, int64_t d, int64_t count, int64_t step) {
  out.set(x.unfold(d, count, step));
}
LT_HEADER_KERNEL(unfold);

void view(Tensor& out, const Tensor& x, const Shape& sizes) {
  require(x.dim() > 0 || sizes.dim() == 0, "Wrong size for view of an empty tensor: ", sizes);
  out.set(x.view(sizes));
}
LT_HEADER_KERNEL(view);

void view_as(Tensor& out, const Tensor& x, const Tensor& like) { out.set(x.view(like.shape())); }
LT_HEADER_KERNEL(view_as);

void expand(Tensor& out, const Tensor& x, const Shape& sizes) { out.set(x.expand(sizes)); }
LT_HEADER_KERNEL(expand);

void expand_as(Tensor& out, const Tensor& x, const Tensor& like) {
  out.set(x.expand(like.shape()));
}
LT_HEADER_KERNEL(expand_as);

void squeeze(Tensor& out, const Tensor& x) {
  out.set(x);
  for (int d = out.dim() - 1; d >= 0; --d) {
    if (out.size[d] == 1) out.select_here(d, 0);
  }
}
LT_HEADER_KERNEL(squeeze);

void squeeze_dim(Tensor& out, const Tensor& x, int64_t d) {
  x.require_dim(d);
  out.set(x);
  if (out.size[d] == 1) out.select_here(d, 0);
}
LT_HEADER_KERNEL(squeeze_dim);

// A vector over the whole of a storage.
void storage_as_tensor(Tensor& out, Storage& storage) {
  out.set(&storage, 0, storage.size ? Shape{storage.size} : Shape{}, {});
}
LT_HEADER_KERNEL(storage_as_tensor);

void copy_shape(Storage& out, const int64_t* values, int count) {
  require(out.type == LT_LONG, "expected a LongStorage");
  out.resize(count);
  std::copy_n(values, count, static_cast<int64_t*>(out.elements()));
}

void sizes_of(Storage& out, const Tensor& x) { copy_shape(out, x.size, x.dim()); }
LT_HEADER_KERNEL(sizes_of);

void strides_of(Storage& out, const Tensor& x) { copy_shape(out, x.stride, x.dim()); }
LT_HEADER_KERNEL(strides_of);

int64_t numel(const Tensor& x) { return x.numel(); }
LT_HEADER_KERNEL(numel);

bool is_contiguous(const Tensor& x) { return x.is_contiguous(); }
LT_HEADER_KERNEL(is_contiguous);

bool has_shape_of(const Tensor& x, const Tensor& y) { return x.has_shape_of(y); }
LT_HEADER_KERNEL(has_shape_of);

bool has_shape(const Tensor& x, const Shape& sizes) { return x.shape() == sizes; }
LT_HEADER_KERNEL(has_shape);

bool is_set_to(const Tensor& x, const Tensor& y) {
  return x.storage && x.storage == y.storage && x.storageOffset == y.storageOffset &&
         x.has_shape_of(y) && x.strides() == y.strides();
}
LT_HEADER_KERNEL(is_set_to);

// The first element's address, once the bounds are checked.
void* first_element(const Tensor& x) { return x.bytes(); }
LT_HEADER_KERNEL(first_element);

// Makes `holder` keep the memory of `x` in place, whatever becomes of `x`, and returns the first
// element. A null `x` lets go.
void* hold_elements(Storage& holder, const Tensor* x) {
  char* first = x ? x->bytes() : nullptr;
  Block* block = first ? x->get_storage()->block() : nullptr;
  if (block) block->retain();
  holder.point_to(block, nullptr, 0, false);
  return first;
}
LT_HEADER_KERNEL(hold_elements);

}  // namespace
}  // namespace lt::ops
