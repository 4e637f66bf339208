// The Python extension `luatorch._native.core`: kernels as functions, and the base types of handles
// and tensors. It uses Python's stable ABI, and reaches the library only through its kernel table.
#pragma once

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <memory>

#include "core/door.h"
#include "luatorch.h"

namespace lt::extension {

struct DropReference {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Owned = std::unique_ptr<PyObject, DropReference>;

// One reference to a native tensor, storage or generator; null until it is filled.
struct HandleObject {
  PyObject base;
  void* address;
  PyObject* weak_references;
};

extern PyTypeObject* handle_type;

// Null, with an AttributeError, if there is no kernel of that name.
const KernelRecord* find_kernel(const char* name);

// Whether the status that an entry point returned is a failure. If so, raises KernelError.
bool has_failed(int status);

// Each adds its part to the module, and returns whether it could.
bool add_kernels(PyObject* module);
bool add_handles(PyObject* module);

// Finds the kernels that handles need, once the library is open.
bool prepare_handles();

template <class Function>
PyCFunction as_method(Function* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

inline bool require_count(const char* name, Py_ssize_t given, Py_ssize_t expected) {
  if (given == expected) return true;
  PyErr_Format(PyExc_TypeError, "%s() takes %zd arguments, but got %zd", name, expected, given);
  return false;
}

}  // namespace lt::extension
