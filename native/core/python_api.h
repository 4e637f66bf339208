// The functions of Python's stable ABI that the library calls. It does not link against Python:
// they are looked up in the process that loaded it.
#pragma once

#include <dlfcn.h>

#include <cstdint>

#include "core/error.h"

namespace lt::python {

template <class Signature>
Signature* symbol(const char* name) {
  void* found = dlsym(RTLD_DEFAULT, name);
  require(found, "this Python does not export ", name);
  return reinterpret_cast<Signature*>(found);
}

#define LT_PYTHON(name, ...) std::add_pointer_t<__VA_ARGS__> name = symbol<__VA_ARGS__>(#name)

struct Api {
  LT_PYTHON(Py_IsInitialized, int());
  LT_PYTHON(PyGILState_Ensure, int());
  LT_PYTHON(PyGILState_Release, void(int));
  LT_PYTHON(Py_IncRef, void(void*));
  LT_PYTHON(Py_DecRef, void(void*));
  LT_PYTHON(PyGC_Enable, int());
  LT_PYTHON(PyGC_Disable, int());
  LT_PYTHON(PyBool_FromLong, void*(long));
  LT_PYTHON(PyBytes_FromString, void*(const char*));
  LT_PYTHON(PyFloat_FromDouble, void*(double));
  LT_PYTHON(PyFloat_AsDouble, double(void*));
  LT_PYTHON(PyLong_FromLongLong, void*(long long));
  LT_PYTHON(PyLong_AsLongLong, long long(void*));
  LT_PYTHON(PyUnicode_InternFromString, void*(const char*));
  LT_PYTHON(PyUnicode_AsUTF8AndSize, const char*(void*, intptr_t*));
  LT_PYTHON(PyTuple_New, void*(intptr_t));
  LT_PYTHON(PyTuple_SetItem, int(void*, intptr_t, void*));
  LT_PYTHON(PyType_GenericAlloc, void*(void*, intptr_t));
  LT_PYTHON(PyObject_GetItem, void*(void*, void*));
  LT_PYTHON(PyObject_CallObject, void*(void*, void*));
  LT_PYTHON(PyObject_Str, void*(void*));
  LT_PYTHON(PyErr_Occurred, void*());
  LT_PYTHON(PyErr_Clear, void());
  LT_PYTHON(PyErr_ExceptionMatches, int(void*));
  LT_PYTHON(PyErr_Fetch, void(void**, void**, void**));
  LT_PYTHON(PyErr_NormalizeException, void(void**, void**, void**));
  LT_PYTHON(PyErr_SetInterrupt, void());
  void* const none = symbol<void>("_Py_NoneStruct");
  void* const keyboard_interrupt = *symbol<void*>("PyExc_KeyboardInterrupt");
};

#undef LT_PYTHON

inline const Api& api() {
  static const Api instance;
  return instance;
}

// Holds the GIL for a scope.
class Lock {
 public:
  Lock() : state_(api().PyGILState_Ensure()) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { api().PyGILState_Release(state_); }

 private:
  const int state_;
};

// These two take the GIL, and do nothing once Python has ended.
inline void retain(void* object) {
  if (!api().Py_IsInitialized()) return;
  const Lock lock;
  api().Py_IncRef(object);
}

inline void release(void* object) {
  if (!api().Py_IsInitialized()) return;
  const Lock lock;
  api().Py_DecRef(object);
}

}  // namespace lt::python
