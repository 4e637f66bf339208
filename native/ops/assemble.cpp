// Tensors put together from copies of others.
#include <vector>

#include "core/kernel.h"

namespace lt::ops {
namespace {

void reshape(Tensor& out, const Tensor& source, const Shape& sizes) {
  const Tensor x = source;
  int64_t count = sizes.dim() > 0;
  for (const int64_t size : sizes) count = checked_product(count, size);
  require(count == x.numel(), "inconsistent tensor size, expected ", sizes, " and ", x,
          " to have the same number of elements");
  out.resize(sizes);
  copy(out, may_overlap(out, x) ? x.clone() : x);
}
LT_KERNEL(reshape);

// Gives `out` new memory, of zeros. A large one takes up none until it is written.
void untouched_zeros(Tensor& out, const Shape& sizes) {
  Tensor zeros = out.blank();
  zeros.resize(sizes);
  Block* const block = zeros.storage ? zeros.get_storage()->block() : nullptr;
  if (!block || !block->drop_pages()) fill(zeros, 0);
  out.set(zeros);
}
LT_KERNEL_AS(kComposes, "untouched_zeros", untouched_zeros);

void repeat(Tensor& out, const Tensor& source, const Shape& times) {
  require(source.dim() > 0, "cannot repeat an empty tensor");
  require(times.dim() >= source.dim(),
          "Number of dimensions of repeat dims can not be smaller than number of dimensions of "
          "tensor: ",
          times, " for a tensor of size ", source);
  Tensor x = source;
  while (x.dim() < times.dim()) x = x.unsqueeze(0);
  // The result is a view of `x` in which a dimension of stride 0 precedes each of its own.
  Shape sizes, tiled_sizes{1}, tiled_strides{0};
  const auto add_dimension = [&](int64_t size, int64_t stride) {
    if (size == 1) return;
    tiled_sizes.push_back(size);
    tiled_strides.push_back(stride);
  };
  for (int d = 0; d < times.dim(); ++d) {
    require(times[d] > 0, "each count must be positive, got ", times);
    sizes.push_back(checked_product(times[d], x.size[d]));
    add_dimension(times[d], 0);
    add_dimension(x.size[d], x.stride[d]);
  }
  x.bytes();  // `set` would grow a storage that has shrunk
  Tensor tiled(x.type);
  tiled.set(x.get_storage(), x.storageOffset, tiled_sizes, tiled_strides);
  reshape(out, tiled, sizes);
}
LT_KERNEL(repeat);

// Lua's default, the dimension -1, as it reaches a kernel.
constexpr int64_t kLastDimension = -2;

// Tensors with no dimensions are left out, and the others get trailing dimensions of size 1.
void join(Tensor& out, std::vector<Tensor> parts, int64_t d) {
  int64_t dims = 0;
  for (const Tensor& part : parts) dims = std::max<int64_t>(dims, part.dim());
  require(d >= 0 || d == kLastDimension, "invalid dimension ", d + 1);
  require(d < kMaxDims, "a tensor has at most ", kMaxDims, " dimensions");
  if (dims == 0) return;
  if (d == kLastDimension) d = dims - 1;
  const auto is_empty = [](const Tensor& part) { return part.dim() == 0; };
  parts.erase(std::remove_if(parts.begin(), parts.end(), is_empty), parts.end());
  int64_t length = 0;
  for (Tensor& part : parts) {
    while (part.dim() < std::max(dims, d + 1)) part = part.unsqueeze(part.dim());
    require(part.shape().with(d, 0) == parts[0].shape().with(d, 0),
            "inconsistent tensor sizes: ", parts[0], " and ", part, " along dimension ", d + 1);
    length = checked_sum(length, part.size[d]);
  }
  out.resize(parts[0].shape().with(d, length));
  for (Tensor& part : parts) {
    if (may_overlap(out, part)) part = part.clone();
  }
  int64_t first = 0;
  for (const Tensor& part : parts) {
    copy(out.narrow(d, first, part.size[d]), part);
    first += part.size[d];
  }
}

void cat(Tensor& out, TensorList list, int64_t d) {
  std::vector<Tensor> parts;
  parts.reserve(list.size());
  for (int64_t i = 0; i < list.size(); ++i) parts.push_back(list[i]);
  join(out, std::move(parts), d);
}
LT_KERNEL(cat);

void cat_pair(Tensor& out, const Tensor& x, const Tensor& y, int64_t d) { join(out, {x, y}, d); }
LT_KERNEL(cat_pair);

}  // namespace
}  // namespace lt::ops
