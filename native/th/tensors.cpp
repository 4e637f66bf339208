// TH's tensors and their views.
#include "th/support.h"

namespace lt::th {
namespace {

Pointer hand_over(const Tensor& x) { return to_c(new Tensor(x)); }

// Code compares the result with the argument, to know whether it has a copy.
Pointer contiguous(Tensor& x) {
  return x.is_contiguous() ? to_c(retain(&x)) : hand_over(x.contiguous());
}

Pointer long_storage(const Shape& numbers) {
  THLongStorage* made = THLongStorage_newWithSize(numbers.dim());
  std::copy(numbers.begin(), numbers.end(), made->data);
  return Pointer(made);
}

using th::describe;

THDescBuff describe(const Tensor& x) {
  std::string text = std::string("torch.") + type_name(x.type) + "Tensor of size ";
  for (int d = 0; d < x.dim(); ++d) text += (d ? "x" : "") + std::to_string(x.size[d]);
  return describe(text);
}

Shape strides_for(const Shape& kept, const Shape& sizes, const Shape& strides) {
  require(strides.dim() == 0 || strides.dim() == sizes.dim(), "inconsistent size ", sizes,
          " and stride ", strides);
  return {strides.begin(), strides.dim() ? kept.dim() : 0};
}

void resize(void* x, const Shape& sizes, const Shape& strides = {}) {
  const Shape kept = sizes_only(sizes);
  tensor(x).resize(kept, strides_for(kept, sizes, strides));
}

Tensor view_of(int type, void* s, int64_t offset, const Shape& sizes, const Shape& strides = {}) {
  const Shape kept = sizes_only(sizes);
  Tensor x(type);
  x.set(s ? &storage(s) : nullptr, offset, kept, strides_for(kept, sizes, strides));
  return x;
}

Tensor narrow_view(const Tensor& x, int d, int64_t first, int64_t count) {
  require(count != 0, "out of range: a slice needs at least one element");
  return x.narrow(d, first, count);
}

Tensor select_view(const Tensor& x, int d, int64_t index) {
  require(x.dim() > 1, "cannot select on a vector");
  return x.select(d, index);
}

Tensor transpose_view(const Tensor& x, int a, int b) { return x.transpose(a, b); }

Tensor unfold_view(const Tensor& x, int d, int64_t count, int64_t step) {
  return x.unfold(d, count, step);
}

Tensor expand_view(const Tensor& x, const Shape& sizes) { return x.expand(sizes); }

// Layers call this for each element, so it does not measure the whole view as Tensor::bytes does.
[[gnu::noinline]] void* element(const Tensor& x, std::initializer_list<int64_t> indices) {
  require(x.dim() == int(indices.size()), "expected a ", indices.size(),
          "D tensor, got one of size ", x);
  int64_t offset = x.storageOffset;
  int d = 0;
  for (const int64_t i : indices) {
    require(i >= 0 && i < x.size[d], "index ", i + 1, " out of range for dimension ", d + 1,
            " of size ", x.size[d]);
    offset += i * x.stride[d++];
  }
  require(x.storage && offset < x.storage->size, "a tensor of size ", x,
          " reaches beyond its storage");
  return static_cast<char*>(x.get_storage()->elements()) + offset * element_size(x.type);
}

}  // namespace
}  // namespace lt::th

#define TH_GENERIC_FILE "functions/tensor.h"
#include "TH/every_type.h"
