// A strided view of a storage. Copying a Tensor makes another view; constness guards the header,
// not the elements, except in a kernel's signature. Dimensions and indices count from 0 here, and
// from 1 in messages.
//
// A tensor with no dimensions is empty, as in Torch7. Python may also pass sizes of 0.
#pragma once

#include "core/shape.h"
#include "core/storage.h"

namespace lt {

class Tensor : public lt_tensor {
 public:
  explicit Tensor(int type) : Tensor(type, int{LT_HOST}) {}
  Tensor(int type, const Shape& sizes) : Tensor(type) { resize(sizes); }
  Tensor(const Tensor& other) : Tensor(other.type, int{other.device}) { set(other); }
  // An empty tensor whose elements will be on that device. The template keeps `Tensor(type, {n})` a
  // list of sizes.
  template <class Device, std::enable_if_t<std::is_integral_v<Device>, int> = 0>
  Tensor(int type, Device device) : lt_tensor{} {
    start_object(*this, kTensorTag, type, device);
    size = inline_;
    stride = inline_ + kInlineDims;
  }
  Tensor& operator=(const Tensor& other) {
    set(other);
    return *this;
  }
  ~Tensor();

  // See header_pool.cpp.
  static void* operator new(size_t bytes);
  static void operator delete(void* memory);

  int dim() const { return nDimension; }
  Shape shape() const { return {size, nDimension}; }
  Shape strides() const { return {stride, nDimension}; }
  Storage* get_storage() const { return static_cast<Storage*>(storage); }

  int64_t numel() const {
    int64_t count = nDimension > 0;
    for (int d = 0; d < nDimension; ++d) count *= size[d];
    return count;
  }

  bool is_contiguous() const {
    int64_t expected = 1;
    for (int d = nDimension - 1; d >= 0; --d) {
      if (size[d] != 1 && stride[d] != expected) return false;
      expected *= size[d];
    }
    return true;
  }

  bool has_shape_of(const Tensor& other) const {
    if (nDimension != other.nDimension) return false;
    for (int d = 0; d < nDimension; ++d) {
      if (size[d] != other.size[d]) return false;
    }
    return true;
  }

  // How many storage elements lie from the first element to the last, both included.
  int64_t span() const {
    int64_t last = 0;
    for (int d = 0; d < nDimension; ++d) {
      if (size[d] == 0) return 0;
      last += (size[d] - 1) * stride[d];
    }
    return nDimension ? last + 1 : 0;
  }

  // The storage may have shrunk since the view was made. Returns whether there are elements.
  bool require_within_storage() const {
    const int64_t needed = span();
    if (needed == 0) return false;
    require(storage && storageOffset >= 0 && needed <= storage->size - storageOffset,
            "a tensor of size ", *this, " reaches beyond its storage");
    return true;
  }

  // The first element, or null if there is none. Every access starts here, where the bounds and the
  // device are checked.
  char* bytes() const {
    if (!require_within_storage()) return nullptr;
    return static_cast<char*>(get_storage()->elements()) + storageOffset * element_size(type);
  }

  template <class T>
  T* data() const {
    require_type(type_of<T>);
    return reinterpret_cast<T*>(bytes());
  }

  void require_type(int expected) const {
    if (type != expected) wrong_type(expected);
  }
  void require_dim(int64_t d) const {
    require(d >= 0 && d < nDimension, "dimension ", d + 1, " out of range of ", nDimension,
            "D tensor");
  }

  // Nothing changes if the sizes already match; otherwise the tensor becomes contiguous and its
  // storage grows if it must. A negative stride means "compute it".
  void resize(const Shape& sizes);
  void resize(const Shape& sizes, const Shape& strides);
  void resize_as(const Tensor& other) {
    if (!has_shape_of(other)) resize(other.shape());
  }
  // Like resize, and contiguous afterwards even if the sizes already matched.
  void resize_contiguous(const Shape& sizes);

  void set(const Tensor& other);
  // `strides` may be empty, for a contiguous view. The storage grows if it must.
  void set(Storage* target, int64_t offset, const Shape& sizes, const Shape& strides);

  Tensor narrow(int64_t d, int64_t first, int64_t count) const;
  Tensor select(int64_t d, int64_t index) const;  // of a vector: a vector of one element
  Tensor transpose(int64_t a, int64_t b) const;
  Tensor unfold(int64_t d, int64_t count, int64_t step) const;
  Tensor unsqueeze(int64_t d) const;
  Tensor expand(const Shape& sizes) const;
  Tensor view(const Shape& sizes) const;  // of a contiguous tensor; one size may be -1

  // The same, applied to this header.
  void narrow_here(int64_t d, int64_t first, int64_t count);
  void select_here(int64_t d, int64_t index);

  // A tensor with no elements yet, on the same device.
  Tensor blank() const { return Tensor(type, storage ? storage->device : device); }

  Tensor contiguous() const;  // a copy, unless it is contiguous already
  Tensor clone() const;
  Tensor to(int target_type) const;  // a copy, unless it has that type already

 private:
  static constexpr int kInlineDims = 4;

  [[noreturn]] void wrong_type(int expected) const;
  void assign_shape(const int64_t* sizes, const int64_t* strides, int count);
  void assign_storage(lt_storage* target);

  // The sizes and then the strides; more dimensions than these go on the heap.
  int64_t inline_[2 * kInlineDims];
};

// Torch7 pairs the elements of tensors whatever their shapes, if their counts agree.
[[noreturn]] void wrong_count(const Tensor& a, const Tensor& b);
inline void require_same_count(const Tensor& a, const Tensor& b) {
  if (a.numel() != b.numel()) wrong_count(a, b);
}

// Whether two tensors might have an element in common. False is certain; true is not.
bool may_overlap(const Tensor& a, const Tensor& b);
// Whether two indices of one tensor might name the same element, as after `expand`.
bool may_self_overlap(const Tensor& tensor);

// The kernels of ops/copy.simd.cpp, for use inside the library, on any device.
void copy(const Tensor& to, const Tensor& from);
void fill(const Tensor& tensor, double value);

// A contiguous stand-in for a result that may be strided, or may overlap the inputs.
// Write to it, then call `finish`.
class DenseResult : public Tensor {
 public:
  enum Mode { kOverwrite, kAccumulate };
  DenseResult(const Tensor& result, std::initializer_list<const Tensor*> inputs = {},
              Mode mode = kOverwrite);
  void finish() const {
    if (storage != result_.storage) copy(result_, *this);
  }

 private:
  const Tensor& result_;
};

}  // namespace lt
