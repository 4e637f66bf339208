// Kernels as Python functions. Arguments are converted by the codes of core/kernel.h: no number is
// taken for an object, and none loses its high bits.
#include "extension/extension.h"
// Python.h must come first.
#include <dlfcn.h>

#include <cstring>
#include <forward_list>
#include <new>
#include <vector>

#include "extension/frame.h"

namespace lt::extension {
namespace {

constexpr int kFailed = 1;

const KernelRecord* (*library_find)(const char*);
const char* (*library_error)();
PyObject *kernel_error, *address_name;

const char* expectation(char code) {
  switch (code) {
    case 'T':
      return "a tensor";
    case 'O':
      return "a tensor or None";
    case 'S':
      return "a storage";
    case 'Q':
      return "a storage or None";
    case 'G':
      return "a Generator";
    case 'Z':
      return "integers of at most 64 bits";
    case 'L':
      return "a list of tensors";
    case 'd':
      return "a number that a double holds";
    case 'l':
      return "an integer of at most 64 bits";
    case 'i':
      return "an integer of at most 32 bits";
    case 'b':
      return "a bool";
    case 's':
      return "bytes";
    default:
      return "an address";
  }
}

// Replaces the error of a conversion, if it left one, with one that names the kernel.
PyObject* refuse(const char* kernel, char code, PyObject* value) {
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_TypeError) &&
      !PyErr_ExceptionMatches(PyExc_OverflowError) &&
      !PyErr_ExceptionMatches(PyExc_AttributeError)) {
    return nullptr;
  }
  PyErr_Clear();
  const char* expected = expectation(code);
  if (std::strchr("dli", code) && PyLong_Check(value)) {
    const Owned bits(PyObject_CallMethod(value, "bit_length", nullptr));
    if (!bits) return nullptr;
    return PyErr_Format(PyExc_ValueError, "%s(): expected %s, but got one of %zd bits", kernel,
                        expected, PyLong_AsSsize_t(bits.get()) + 1);
  }
  const Owned kind(PyType_GetName(Py_TYPE(value)));
  if (!kind) return nullptr;
  return PyErr_Format(PyExc_TypeError, "%s(): expected %s, but got %S", kernel, expected,
                      code == 'Z' ? value : kind.get());
}

bool read_integer(PyObject* value, int64_t& result) {
  result = PyLong_AsLongLong(value);
  return result != -1 || !PyErr_Occurred();
}

// A handle, or anything else that has an `_address`.
bool read_object(PyObject* value, int64_t& result) {
  if (PyObject_TypeCheck(value, handle_type)) {
    result = reinterpret_cast<intptr_t>(reinterpret_cast<HandleObject*>(value)->address);
    return true;
  }
  const Owned address(PyObject_GetAttr(value, address_name));
  return address && PyLong_Check(address.get()) && read_integer(address.get(), result);
}

// One call's arguments, and whatever their pointers lead to.
class Arguments {
 public:
  Frame frame;

  bool add(char code, PyObject* value) {
    if (code == 'd') {
      const double number = PyFloat_AsDouble(value);
      frame.add(number);
      return number != -1 || !PyErr_Occurred();
    }
    int64_t word = 0;
    const bool is_valid = read_word(code, value, word);
    frame.add(word);
    return is_valid;
  }

 private:
  bool read_word(char code, PyObject* value, int64_t& word) {
    switch (code) {
      case 'O':
      case 'Q':
        return value == Py_None || read_object(value, word);
      case 'T':
      case 'S':
      case 'G':
        return read_object(value, word);
      case 'Z':
        return read_list(value, read_integer, word);
      case 'L':
        return read_list(value, read_object, word);
      case 'l':
        return read_integer(value, word);
      case 'i':
        return read_integer(value, word) && word == static_cast<int32_t>(word);
      case 'b':
        return (word = PyObject_IsTrue(value)) >= 0;
      case 's':
        return value == Py_None || (PyBytes_Check(value) && read_memory(value, word));
      default:
        return value == Py_None ||
               (PyLong_Check(value) ? read_integer(value, word) : read_memory(value, word));
    }
  }

  // The count, and then the items.
  bool read_list(PyObject* value, bool (*read)(PyObject*, int64_t&), int64_t& word) {
    PyObject* items = PyTuple_Check(value) ? value : keep(PySequence_Tuple(value));
    if (!items) return false;
    const Py_ssize_t count = PyTuple_Size(items);
    int64_t* packed = reserve(count + 1);
    packed[0] = count;
    for (Py_ssize_t i = 0; i < count; ++i) {
      if (!read(PyTuple_GetItem(items, i), packed[i + 1])) return false;
    }
    word = reinterpret_cast<intptr_t>(packed);
    return true;
  }

  // Bytes, or another contiguous array. The view keeps it from being resized.
  bool read_memory(PyObject* value, int64_t& word) {
    PyObject* view = keep(PyMemoryView_FromObject(value));
    Py_buffer buffer;
    if (!view || PyObject_GetBuffer(view, &buffer, PyBUF_C_CONTIGUOUS) < 0) return false;
    word = reinterpret_cast<intptr_t>(buffer.buf);
    const bool is_array = buffer.ndim > 0;
    PyBuffer_Release(&buffer);
    return is_array;
  }

  PyObject* keep(PyObject* object) { return kept_.emplace_front(object).get(); }

  int64_t* reserve(size_t count) {
    if (used_ + count > std::size(short_lists_)) return long_lists_.emplace_front(count).data();
    used_ += count;
    return short_lists_ + used_ - count;
  }

  int64_t short_lists_[32];
  size_t used_ = 0;
  std::forward_list<std::vector<int64_t>> long_lists_;
  std::forward_list<Owned> kept_;
};

union Result {
  double d;
  int64_t l;
  int i;
  bool b;
  const char* s;
  void* p;
};

PyObject* to_python(char code, const Result& result) {
  switch (code) {
    case 'd':
      return PyFloat_FromDouble(result.d);
    case 'l':
      return PyLong_FromLongLong(result.l);
    case 'i':
      return PyLong_FromLong(result.i);
    case 'b':
      return PyBool_FromLong(result.b);
    case 's':
      return result.s ? PyBytes_FromString(result.s) : Py_NewRef(Py_None);
    case 'p':
      return result.p ? PyLong_FromVoidPtr(result.p) : Py_NewRef(Py_None);
    default:
      return Py_NewRef(Py_None);
  }
}

struct Bound {
  PyMethodDef definition;
  const KernelRecord* record;
  Py_ssize_t count;
  char result_code;
  bool keeps_gil;
};

PyObject* call(PyObject* capsule, PyObject* const* values, Py_ssize_t count) try {
  const Bound& kernel = *static_cast<const Bound*>(PyCapsule_GetPointer(capsule, nullptr));
  const KernelRecord& record = *kernel.record;
  if (!require_count(record.name, count, kernel.count)) return nullptr;
  Arguments arguments;
  for (Py_ssize_t i = 0; i < count; ++i) {
    const char code = record.signature[i];
    if (!arguments.add(code, values[i])) return refuse(record.name, code, values[i]);
  }
  Result result{};
  arguments.frame.add(reinterpret_cast<intptr_t>(&result));
  PyThreadState* const thread = kernel.keeps_gil ? nullptr : PyEval_SaveThread();
  const int status = arguments.frame.call(record.entry);
  if (thread) PyEval_RestoreThread(thread);
  return has_failed(status) ? nullptr : to_python(kernel.result_code, result);
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

PyObject* bind(PyObject*, PyObject* arguments) {
  const char* name;
  int keeps_gil;
  if (!PyArg_ParseTuple(arguments, "sp", &name, &keeps_gil)) return nullptr;
  const KernelRecord* record = find_kernel(name);
  if (!record) return nullptr;
  const Py_ssize_t count = std::strcspn(record->signature, ">");
  if (count >= Frame::kMostArguments) {
    return PyErr_Format(PyExc_TypeError, "%s has too many parameters for Python", name);
  }
  // A function must not outlive its definition, and each kernel is bound once: so this stays.
  static auto& all = *new std::forward_list<Bound>;
  all.push_front({{record->name, as_method(call), METH_FASTCALL, nullptr},
                  record,
                  count,
                  record->signature[count] ? record->signature[count + 1] : '\0',
                  keeps_gil != 0});
  const Owned capsule(PyCapsule_New(&all.front(), nullptr, nullptr));
  return capsule ? PyCFunction_New(&all.front().definition, capsule.get()) : nullptr;
}

PyObject* describe(PyObject*, PyObject* name) {
  const char* text = PyUnicode_AsUTF8AndSize(name, nullptr);
  const KernelRecord* record = text ? find_kernel(text) : nullptr;
  if (!record) return nullptr;
  return Py_BuildValue("sKi", record->signature, static_cast<unsigned long long>(record->written),
                       static_cast<int>(record->role));
}

PyObject* open_library(PyObject*, PyObject* path) {
  const char* name = PyBytes_AsString(path);
  if (!name) return nullptr;
  void* library = dlopen(name, RTLD_NOW);
  void* find = library ? dlsym(library, "lt_find_kernel") : nullptr;
  void* error = find ? dlsym(library, "lt_last_error") : nullptr;
  if (!error) return PyErr_Format(PyExc_ImportError, "%s", dlerror());
  library_find = reinterpret_cast<decltype(library_find)>(find);
  library_error = reinterpret_cast<decltype(library_error)>(error);
  return prepare_handles() ? Py_NewRef(Py_None) : nullptr;
}

PyMethodDef functions[] = {{"bind", bind, METH_VARARGS, nullptr},
                           {"describe", describe, METH_O, nullptr},
                           {"open_library", open_library, METH_O, nullptr},
                           {}};

}  // namespace

const KernelRecord* find_kernel(const char* name) {
  const KernelRecord* record = library_find ? library_find(name) : nullptr;
  if (!record) PyErr_Format(PyExc_AttributeError, "there is no kernel named %s", name);
  return record;
}

bool has_failed(int status) {
  if (status != kFailed) return false;
  PyErr_Format(kernel_error, "%s", library_error());
  return true;
}

bool add_kernels(PyObject* module) {
  address_name = PyUnicode_InternFromString("_address");
  kernel_error = PyErr_NewExceptionWithDoc("luatorch._native.library.KernelError",
                                           "A kernel refused its arguments, or ran out of memory.",
                                           PyExc_RuntimeError, nullptr);
  return address_name && PyModule_AddObjectRef(module, "KernelError", kernel_error) == 0 &&
         PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace lt::extension
