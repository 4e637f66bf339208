#include "core/tensor.h"

#include <memory>

#include "core/kernel.h"

namespace lt {

Tensor::~Tensor() {
  if (storage) release(get_storage());
  if (size != inline_) delete[] size;
}

void Tensor::wrong_type(int expected) const {
  fail("expected a torch.", type_name(expected), "Tensor, got a torch.", type_name(type),
       "Tensor of size ", *this);
}

void Tensor::assign_shape(const int64_t* sizes, const int64_t* strides, int count) {
  if (count > stride - size) {
    int64_t* memory = new int64_t[2 * count];
    if (size != inline_) delete[] size;
    size = memory;
    stride = memory + count;
  }
  for (int d = 0; d < count; ++d) {
    size[d] = sizes[d];
    stride[d] = strides[d];
  }
  nDimension = count;
}

void Tensor::assign_storage(lt_storage* target) {
  if (target && (target->device > 0 || device > 0)) device = target->device;
  if (target == storage) return;
  Storage* previous = get_storage();
  storage = target ? retain(target) : nullptr;
  if (previous) release(previous);
}

void Tensor::set(const Tensor& other) {
  if (this == &other) return;
  other.require_type(type);
  assign_shape(other.size, other.stride, other.nDimension);
  storageOffset = other.storageOffset;
  assign_storage(other.storage);
}

void Tensor::set(Storage* target, int64_t offset, const Shape& sizes, const Shape& strides) {
  require(offset >= 0, "invalid storage offset ", offset + 1);
  require(strides.dim() == 0 || strides.dim() == sizes.dim(),
          "provided stride and size are inconsistent: size ", sizes, ", stride ", strides);
  require(!target || target->type == type, "a torch.", type_name(type), "Tensor needs a torch.",
          type_name(type), "Storage");
  Shape steps = sizes;
  int64_t packed = 1, product = 1, last = offset;
  bool empty = sizes.dim() == 0;
  for (int d = sizes.dim() - 1; d >= 0; --d) {
    require(sizes[d] >= 0, "a size cannot be negative, got ", sizes);
    const int64_t length = std::max<int64_t>(sizes[d], 1);
    steps[d] = strides.dim() && strides[d] >= 0 ? strides[d] : packed;
    packed = checked_product(steps[d], length);
    product = checked_product(product, length);
    last = checked_sum(last, packed - steps[d]);
    empty |= sizes[d] == 0;
  }
  // The storage comes first: if it cannot grow, the tensor is left as it was.
  std::unique_ptr<Storage, void (*)(Storage*)> fresh(nullptr, release<Storage>);
  if (!empty) {
    if (!target)
      fresh.reset(target =
                      new Storage(type, storage && storage->device > 0 ? storage->device : device));
    if (last >= target->size) target->resize(checked_sum(last, 1));
  }
  assign_shape(sizes.begin(), steps.begin(), sizes.dim());
  storageOffset = offset;
  assign_storage(target);
}

void Tensor::resize(const Shape& sizes) { resize(sizes, {}); }

void Tensor::resize(const Shape& sizes, const Shape& strides) {
  bool same = sizes.dim() == nDimension && (strides.dim() == 0 || strides.dim() == nDimension);
  for (int d = 0; same && d < nDimension; ++d) {
    same = sizes[d] == size[d] && (strides.dim() == 0 || strides[d] < 0 || strides[d] == stride[d]);
  }
  if (!same) set(get_storage(), storageOffset, sizes, strides);
}

void Tensor::resize_contiguous(const Shape& sizes) {
  resize(sizes);
  if (!is_contiguous()) set(nullptr, 0, sizes, {});
}

void Tensor::narrow_here(int64_t d, int64_t first, int64_t count) {
  require_dim(d);
  require(first >= 0 && count >= 0 && count <= size[d] - first, "out of range: ", count,
          " elements from index ", first + 1, " in dimension ", d + 1, " of size ", size[d]);
  storageOffset += first * stride[d];
  size[d] = count;
}

void Tensor::select_here(int64_t d, int64_t index) {
  require_dim(d);
  require(index >= 0 && index < size[d], "index ", index + 1, " out of range for dimension ", d + 1,
          " of size ", size[d]);
  storageOffset += index * stride[d];
  if (nDimension == 1) {
    size[0] = 1;
    return;
  }
  for (--nDimension; d < nDimension; ++d) {
    size[d] = size[d + 1];
    stride[d] = stride[d + 1];
  }
}

Tensor Tensor::narrow(int64_t d, int64_t first, int64_t count) const {
  Tensor result = *this;
  result.narrow_here(d, first, count);
  return result;
}

Tensor Tensor::select(int64_t d, int64_t index) const {
  Tensor result = *this;
  result.select_here(d, index);
  return result;
}

Tensor Tensor::transpose(int64_t a, int64_t b) const {
  require_dim(a);
  require_dim(b);
  Tensor result = *this;
  std::swap(result.size[a], result.size[b]);
  std::swap(result.stride[a], result.stride[b]);
  return result;
}

Tensor Tensor::unfold(int64_t d, int64_t count, int64_t step) const {
  require_dim(d);
  require(count > 0 && count <= size[d], "out of range: slices of ", count, " in dimension ", d + 1,
          " of size ", size[d]);
  require(step > 0, "invalid step ", step);
  Shape sizes = shape().with(d, (size[d] - count) / step + 1);
  Shape steps = strides().with(d, checked_product(step, stride[d]));
  sizes.push_back(count);
  steps.push_back(stride[d]);
  Tensor result(type);
  result.set(get_storage(), storageOffset, sizes, steps);
  return result;
}

Tensor Tensor::unsqueeze(int64_t d) const {
  require(nDimension > 0, "cannot add a dimension to an empty tensor");
  if (d != nDimension) require_dim(d);
  Shape sizes = shape(), steps = strides();
  sizes.insert(d, 1);
  steps.insert(d, d < nDimension ? size[d] * stride[d] : 1);
  Tensor result = *this;
  result.assign_shape(sizes.begin(), steps.begin(), sizes.dim());
  return result;
}

Tensor Tensor::expand(const Shape& sizes) const {
  require(sizes.dim() == nDimension,
          "the number of dimensions provided must equal tensor:dim(): ", "cannot expand ", *this,
          " to ", sizes);
  Shape steps = strides();
  for (int d = 0; d < nDimension; ++d) {
    require(size[d] == 1 || size[d] == sizes[d],
            "incorrect size: only supporting singleton expansion (size=1): cannot expand ", *this,
            " to ", sizes);
    if (size[d] == 1) steps[d] = 0;
  }
  Tensor result(type);
  result.set(get_storage(), storageOffset, sizes, steps);
  return result;
}

Tensor Tensor::view(const Shape& sizes) const {
  require(is_contiguous(), "expecting a contiguous tensor, got size ", *this, " with stride ",
          strides());
  Shape wanted = sizes;
  int unknown = -1;
  int64_t known = sizes.dim() > 0;
  for (int d = 0; d < sizes.dim(); ++d) {
    if (sizes[d] != -1) {
      known = checked_product(known, sizes[d]);
      continue;
    }
    require(unknown < 0, "Only one of torch.view dimensions can be -1.");
    unknown = d;
  }
  const int64_t count = numel();
  if (unknown >= 0) {
    require(known > 0 && count % known == 0,
            "The number of covered elements is not a multiple of all elements. Input size: ", *this,
            ". Output size: ", sizes);
    wanted[unknown] = count / known;
  } else {
    require(known == count, "Wrong size for view. Input size: ", *this, ". Output size: ", sizes);
  }
  Tensor result(type);
  result.set(get_storage(), storageOffset, wanted, {});
  return result;
}

Tensor Tensor::contiguous() const { return is_contiguous() ? *this : clone(); }

Tensor Tensor::clone() const {
  Tensor result = blank();
  result.resize(shape());
  copy(result, *this);
  return result;
}

Tensor Tensor::to(int target_type) const {
  if (target_type == type) return *this;
  Tensor result(target_type, blank().device);
  result.resize(shape());
  copy(result, *this);
  return result;
}

void wrong_count(const Tensor& a, const Tensor& b) {
  fail("inconsistent tensor size, expected ", a, " and ", b,
       " to have the same number of elements, but got ", a.numel(), " and ", b.numel(),
       " elements respectively");
}

namespace {

const Block* device_block(const Tensor& tensor) {
  return tensor.storage && tensor.storage->device > 0 ? tensor.get_storage()->block() : nullptr;
}

// An address on the host; on a device, a position in the block.
intptr_t first_byte(const Tensor& tensor) {
  if (!device_block(tensor)) return reinterpret_cast<intptr_t>(tensor.bytes());
  return (tensor.get_storage()->skipped() + tensor.storageOffset) * element_size(tensor.type);
}

// The largest step between elements, in bytes, and the bytes that each such step covers.
std::pair<int64_t, int64_t> outer_period(const Tensor& tensor) {
  int outer = -1;
  for (int d = 0; d < tensor.dim(); ++d) {
    if (tensor.size[d] > 1 && (outer < 0 || tensor.stride[d] > tensor.stride[outer])) outer = d;
  }
  const int width = element_size(tensor.type);
  if (outer < 0) return {0, width};
  return {tensor.stride[outer] * width,
          (tensor.span() - (tensor.size[outer] - 1) * tensor.stride[outer]) * width};
}

}  // namespace

bool may_overlap(const Tensor& a, const Tensor& b) {
  if (device_block(a) != device_block(b)) return false;
  const intptr_t first_a = first_byte(a), first_b = first_byte(b);
  if (first_a + a.span() * element_size(a.type) <= first_b) return false;
  if (first_b + b.span() * element_size(b.type) <= first_a) return false;
  // Column ranges of one matrix interleave without touching.
  const auto [period, used_a] = outer_period(a);
  const auto [period_b, used_b] = outer_period(b);
  if (period == 0 || period != period_b) return true;
  const int64_t shift = ((first_b - first_a) % period + period) % period;
  return shift < used_a || shift + used_b > period;
}

bool may_self_overlap(const Tensor& tensor) {
  // No overlap if each stride steps over everything that the smaller strides reach.
  for (int d = 0; d < tensor.dim(); ++d) {
    if (tensor.size[d] <= 1) continue;
    int64_t reach = 0;
    for (int e = 0; e < tensor.dim(); ++e) {
      if (e != d && tensor.stride[e] <= tensor.stride[d]) {
        reach += (tensor.size[e] - 1) * tensor.stride[e];
      }
    }
    if (tensor.stride[d] <= reach) return true;
  }
  return false;
}

void copy(const Tensor& to, const Tensor& from) {
  static const auto kernel = tuned<void(Tensor&, const Tensor&)>("copy");
  kernel(const_cast<Tensor&>(to), from);
}

void fill(const Tensor& tensor, double value) {
  static const auto kernel = tuned<void(Tensor&, double)>("fill");
  kernel(const_cast<Tensor&>(tensor), value);
}

DenseResult::DenseResult(const Tensor& result, std::initializer_list<const Tensor*> inputs,
                         Mode mode)
    : Tensor(result), result_(result) {
  bool usable = is_contiguous();
  for (const Tensor* input : inputs) usable = usable && !(input && may_overlap(result, *input));
  if (usable) return;
  set(nullptr, 0, result.shape(), {});
  if (mode == kAccumulate) copy(*this, result);
}

}  // namespace lt
