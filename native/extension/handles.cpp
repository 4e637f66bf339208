// The base types of Python's handles and of its Tensor. luatorch/_native/core.pyi describes their
// members.
#include "extension/extension.h"
// Python.h must come first.
#include <structmember.h>

#include <algorithm>
#include <cstddef>
#include <utility>

#include "core/object.h"
#include "core/shape.h"

namespace lt::extension {

PyTypeObject* handle_type;

namespace {

int (*object_new)(int64_t tag, int type, int device, void** result);
int (*release_object)(void* object);
int (*new_view)(void* x, int64_t shift, const int64_t* sizes, const int64_t* strides,
                void** result);

template <class Entry>
bool find_entry(Entry& entry, const char* name) {
  const KernelRecord* record = find_kernel(name);
  if (record) entry = reinterpret_cast<Entry>(record->entry);
  return record;
}

// Handles

HandleObject& handle_of(PyObject* self) { return *reinterpret_cast<HandleObject*>(self); }

// Null, with an error, for a handle that was never filled. Every object starts like a tensor.
const lt_tensor* header_of(PyObject* self) {
  void* address = handle_of(self).address;
  if (!address) PyErr_SetString(PyExc_RuntimeError, "this object was never initialised");
  return static_cast<const lt_tensor*>(address);
}

void handle_dealloc(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  if (handle_of(self).weak_references) PyObject_ClearWeakRefs(self);
  if (handle_of(self).address) release_object(handle_of(self).address);
  reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(type);
}

PyObject* element_code(PyObject* self, void*) {
  const lt_tensor* header = header_of(self);
  return header ? PyLong_FromLong(header->type) : nullptr;
}

static_assert(sizeof(void*) == sizeof(Py_ssize_t));
PyMemberDef handle_members[] = {
    {"_address", T_PYSSIZET, offsetof(HandleObject, address), 0, nullptr},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(HandleObject, weak_references), READONLY, nullptr},
    {}};
PyGetSetDef handle_properties[] = {{"_element_code", element_code, {}, {}, {}}, {}};

// Tensors

// What every op reads or writes. Python finds a member in half the time that an attribute takes.
enum Field {
  kDtype,
  kScalar,
  kRequiresGrad,
  kMadeWithoutGrad,
  kOutput,
  kEpoch,
  kNode,
  kAccumulator,
  kCounter,
  kRoot,
  kFields
};

struct TensorObject {
  HandleObject handle;
  PyObject* fields[kFields];
};

PyTypeObject* tensor_type;
PyObject* defaults[kFields];

PyObject** fields_of(PyObject* self) { return reinterpret_cast<TensorObject*>(self)->fields; }

int tensor_traverse(PyObject* self, visitproc visit, void* arg) {
  for (int i = 0; i < kFields; ++i) Py_VISIT(fields_of(self)[i]);
  Py_VISIT(Py_TYPE(self));
  return 0;
}

int tensor_clear(PyObject* self) {
  for (int i = 0; i < kFields; ++i) Py_CLEAR(fields_of(self)[i]);
  return 0;
}

void tensor_dealloc(PyObject* self) {
  PyObject_GC_UnTrack(self);
  if (handle_of(self).weak_references) PyObject_ClearWeakRefs(self);
  tensor_clear(self);
  handle_dealloc(self);
}

void start(PyObject* self, PyObject* dtype, PyObject* scalar) {
  for (int i = 0; i < kFields; ++i) {
    PyObject* value = i == kDtype ? dtype : i == kScalar ? scalar : defaults[i];
    Py_XDECREF(std::exchange(fields_of(self)[i], Py_NewRef(value)));
  }
}

// Takes over the reference at `address`.
PyObject* new_tensor(PyObject* type, void* address, PyObject* dtype, PyObject* scalar) {
  PyObject* self = nullptr;
  if (PyType_Check(type) && PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(type), tensor_type)) {
    self = PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type), 0);
  } else {
    PyErr_Format(PyExc_TypeError, "expected a subclass of Tensor, but got %R", type);
  }
  if (!self) return release_object(address), nullptr;
  handle_of(self).address = address;
  start(self, dtype, scalar);
  return self;
}

// A header cannot say that a tensor has no dimensions: such a tensor has the size [1] and a flag.
bool is_scalar(PyObject* self, const lt_tensor& x) {
  return fields_of(self)[kScalar] == Py_True && x.nDimension == 1 && x.size[0] == 1;
}

// One value for each dimension. A header with none is an empty vector, which has `of_empty`.
PyObject* per_dimension(PyObject* self, int64_t* lt_tensor::* member, int64_t of_empty) {
  const lt_tensor* x = header_of(self);
  if (!x) return nullptr;
  // Making the tuple may run the collector, and with it code that resizes the tensor.
  const int count = is_scalar(self, *x) ? 0 : std::clamp(x->nDimension, 1, kMaxDims);
  int64_t values[kMaxDims];
  std::copy_n(x->nDimension ? x->*member : &of_empty, count, values);
  Owned tuple(PyTuple_New(count));
  for (int d = 0; tuple && d < count; ++d) {
    PyObject* value = PyLong_FromLongLong(values[d]);
    if (!value) return nullptr;
    PyTuple_SetItem(tuple.get(), d, value);
  }
  return tuple.release();
}

PyObject* shape(PyObject* self, void*) { return per_dimension(self, &lt_tensor::size, 0); }
PyObject* steps(PyObject* self, void*) { return per_dimension(self, &lt_tensor::stride, 1); }

PyObject* ndim(PyObject* self, void*) {
  const lt_tensor* x = header_of(self);
  return x ? PyLong_FromLong(is_scalar(self, *x) ? 0 : std::max(x->nDimension, 1)) : nullptr;
}

// A GPU's number, or 0.
int device_of(const lt_tensor& x) {
  return std::max<int>(x.storage ? x.storage->device : x.device, 0);
}

PyObject* device(PyObject* self, void*) {
  const lt_tensor* x = header_of(self);
  return x ? PyLong_FromLong(device_of(*x)) : nullptr;
}

PyObject* storage_address(PyObject* self, void*) {
  const lt_tensor* x = header_of(self);
  return x ? PyLong_FromVoidPtr(x->storage) : nullptr;
}

PyObject* restart(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
  if (!require_count("_start", count, 2)) return nullptr;
  start(self, arguments[0], arguments[1]);
  Py_RETURN_NONE;
}

PyObject* adopt(PyObject*, PyObject* const* arguments, Py_ssize_t count) {
  if (!require_count("adopt", count, 4)) return nullptr;
  void* address = PyLong_AsVoidPtr(arguments[1]);
  if (PyErr_Occurred()) return nullptr;
  return new_tensor(arguments[0], address, arguments[2], arguments[3]);
}

// The header of a complete tensor, or null for anything else.
const lt_tensor* operand(PyObject* value) {
  if (!PyObject_TypeCheck(value, tensor_type)) return nullptr;
  const bool is_complete = fields_of(value)[kDtype] && fields_of(value)[kScalar];
  return is_complete ? static_cast<const lt_tensor*>(handle_of(value).address) : nullptr;
}

PyObject* result_for(PyObject*, PyObject* const* arguments, Py_ssize_t count) {
  if (!require_count("result_for", count, 3)) return nullptr;
  const lt_tensor *x = operand(arguments[1]), *y = operand(arguments[2]);
  if (!x || !y) Py_RETURN_NONE;
  PyObject **own = fields_of(arguments[1]), **other = fields_of(arguments[2]);
  const bool agree = own[kDtype] == other[kDtype] && own[kScalar] == other[kScalar] &&
                     device_of(*x) == device_of(*y) &&
                     std::equal(x->size, x->size + x->nDimension, y->size, y->size + y->nDimension);
  if (!agree) Py_RETURN_NONE;
  void* address;
  if (has_failed(object_new(kTensorTag, x->type, device_of(*x), &address))) return nullptr;
  return new_tensor(arguments[0], address, own[kDtype], own[kScalar]);
}

// The number of elements if they lie in order without gaps, and otherwise 0.
int64_t dense_count(const lt_tensor& x) {
  int64_t count = x.nDimension > 0;
  for (int d = x.nDimension - 1; d >= 0; --d) {
    if (x.size[d] != 1 && x.stride[d] != count) return 0;
    count *= x.size[d];
  }
  return count;
}

// Packs a tuple of positive integers, of which one may be -1, if they can have `count` as their
// product.
bool pack_sizes(PyObject* sizes, int64_t count, int64_t* packed) {
  packed[0] = PyTuple_Size(sizes);
  if (packed[0] < 1 || packed[0] > kMaxDims) return false;
  int64_t known = 1, *unknown = nullptr;
  for (int d = 1; d <= packed[0]; ++d) {
    PyObject* size = PyTuple_GetItem(sizes, d - 1);
    int overflow = 0;
    packed[d] = PyLong_CheckExact(size) ? PyLong_AsLongLongAndOverflow(size, &overflow) : 0;
    if (packed[d] == -1 && !overflow && !unknown) {
      unknown = &packed[d];
    } else if (packed[d] < 1 || __builtin_mul_overflow(known, packed[d], &known)) {
      return false;
    }
  }
  if (unknown) *unknown = count / known;
  return count > 0 && (unknown ? count % known == 0 : count == known);
}

PyObject* dense_view(PyObject*, PyObject* const* arguments, Py_ssize_t count) {
  if (!require_count("dense_view", count, 3)) return nullptr;
  const lt_tensor* x = operand(arguments[1]);
  PyObject* sizes = arguments[2];
  if (!x || !PyTuple_Check(sizes)) Py_RETURN_NONE;
  if (PyTuple_Size(sizes) == 1 && PyTuple_Check(PyTuple_GetItem(sizes, 0))) {
    sizes = PyTuple_GetItem(sizes, 0);
  }
  int64_t packed[kMaxDims + 1];
  if (!pack_sizes(sizes, dense_count(*x), packed)) Py_RETURN_NONE;
  void* address;
  if (has_failed(new_view(x->self, 0, packed, nullptr, &address))) return nullptr;
  return new_tensor(arguments[0], address, fields_of(arguments[1])[kDtype], Py_False);
}

constexpr PyMemberDef member(const char* name, Field field) {
  const Py_ssize_t offset = offsetof(TensorObject, fields) + field * sizeof(PyObject*);
  return {name, T_OBJECT_EX, offset, 0, nullptr};
}

PyMemberDef tensor_members[] = {member("dtype", kDtype),
                                member("_scalar", kScalar),
                                member("_requires_grad", kRequiresGrad),
                                member("_made_without_grad", kMadeWithoutGrad),
                                member("_output", kOutput),
                                member("_epoch", kEpoch),
                                member("_node", kNode),
                                member("_accumulator", kAccumulator),
                                member("_counter", kCounter),
                                member("_root", kRoot),
                                {}};
PyGetSetDef tensor_properties[] = {{"_shape", shape, {}, {}, {}},
                                   {"_steps", steps, {}, {}, {}},
                                   {"ndim", ndim, {}, "The number of dimensions.", {}},
                                   {"_device", device, {}, {}, {}},
                                   {"_storage_address", storage_address, {}, {}, {}},
                                   {}};
PyMethodDef tensor_methods[] = {{"_start", as_method(restart), METH_FASTCALL, nullptr}, {}};
PyMethodDef functions[] = {{"adopt", as_method(adopt), METH_FASTCALL, nullptr},
                           {"result_for", as_method(result_for), METH_FASTCALL, nullptr},
                           {"dense_view", as_method(dense_view), METH_FASTCALL, nullptr},
                           {}};

PyTypeObject* add_type(PyObject* module, PyType_Spec spec, PyTypeObject* base) {
  spec.flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE;
  PyObject* made = PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(base));
  auto* type = reinterpret_cast<PyTypeObject*>(made);
  return type && PyModule_AddType(module, type) == 0 ? type : nullptr;
}

}  // namespace

bool prepare_handles() {
  return find_entry(object_new, "object_new") && find_entry(release_object, "release_object") &&
         find_entry(new_view, "new_view");
}

bool add_handles(PyObject* module) {
  std::fill_n(defaults, kFields, Py_None);
  defaults[kRequiresGrad] = defaults[kMadeWithoutGrad] = Py_False;
  defaults[kOutput] = defaults[kEpoch] = PyLong_FromLong(0);
  // Neither type has a constructor of its own: pickles make a tensor with `object.__new__`.
  PyType_Slot of_handle[] = {{Py_tp_dealloc, reinterpret_cast<void*>(handle_dealloc)},
                             {Py_tp_members, handle_members},
                             {Py_tp_getset, handle_properties},
                             {}};
  PyType_Slot of_tensor[] = {{Py_tp_dealloc, reinterpret_cast<void*>(tensor_dealloc)},
                             {Py_tp_traverse, reinterpret_cast<void*>(tensor_traverse)},
                             {Py_tp_clear, reinterpret_cast<void*>(tensor_clear)},
                             {Py_tp_members, tensor_members},
                             {Py_tp_getset, tensor_properties},
                             {Py_tp_methods, tensor_methods},
                             {}};
  const PyType_Spec handle = {"luatorch._native.core.HandleBase", sizeof(HandleObject), 0, 0,
                              of_handle};
  const PyType_Spec tensor = {"luatorch._native.core.TensorBase", sizeof(TensorObject), 0,
                              Py_TPFLAGS_HAVE_GC, of_tensor};
  handle_type = add_type(module, handle, nullptr);
  tensor_type = handle_type ? add_type(module, tensor, handle_type) : nullptr;
  return tensor_type && PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace lt::extension
