#include "core/door.h"

#include <cstring>
#include <memory>
#include <string>
#include <unordered_map>

#include "core/kernel.h"
#include "core/python_api.h"
#include "core/sealing.h"

namespace lt::door {

std::atomic<int> users{0};

namespace {

using python::api;

// Python objects: the class of operands, and the mapping from a kernel's name to its device
// version.
void *operand_class, *device_kernels;
// A Python function. It is null while one of its calls runs, so it sees only the outermost.
thread_local void* observer;

struct DropReference {
  void operator()(void* object) const { api().Py_DecRef(object); }
};
using Object = std::unique_ptr<void, DropReference>;

// The GIL, with Python's collector off: it could free a Lua value, and Lua must not be entered from
// a function that its FFI has called.
class Visit {
 public:
  Visit() {
    if (visits_++ == 0) collecting_ = api().PyGC_Disable();
  }
  ~Visit() {
    if (--visits_ == 0 && collecting_) api().PyGC_Enable();
  }

 private:
  const python::Lock lock_;
  static inline int visits_ = 0;
  static inline bool collecting_ = false;
};

[[noreturn]] void fail_as_python_did() {
  const bool interrupted = api().PyErr_ExceptionMatches(api().keyboard_interrupt);
  void *kind, *value, *traceback;
  api().PyErr_Fetch(&kind, &value, &traceback);
  api().PyErr_NormalizeException(&kind, &value, &traceback);
  const Object parts[] = {Object(kind), Object(value), Object(traceback)};
  const Object text(api().PyObject_Str(value));
  const char* message = text ? api().PyUnicode_AsUTF8AndSize(text.get(), nullptr) : nullptr;
  api().PyErr_Clear();
  if (interrupted) api().PyErr_SetInterrupt();
  fail(interrupted ? "interrupted" : message ? message : "an error without a message");
}

Object own(void* object) {
  if (!object) fail_as_python_did();
  return Object(object);
}

// To a backtrace, the stack ends here. PyTorch takes one for every error, and libgcc aborts the
// process on reaching a frame of LuaJIT's compiled code.
[[gnu::noinline]] void* as_last_frame(void* (*call)(void*, void*), void* function,
                                      void* arguments) {
#ifdef __aarch64__
  asm volatile(".cfi_undefined x30" ::: "memory");
#else
  asm volatile(".cfi_undefined rip" ::: "memory");
#endif
  void* result = call(function, arguments);
  asm volatile("" : "+r"(result));  // or the call would become a jump
  return result;
}

Object call_python(void* function, const Object& arguments) {
  return own(as_last_frame(api().PyObject_CallObject, function, arguments.get()));
}

Object share(void* object) {
  api().Py_IncRef(object);
  return Object(object);
}

Object integer(int64_t value) { return own(api().PyLong_FromLongLong(value)); }
Object address(const void* pointer) { return integer(reinterpret_cast<intptr_t>(pointer)); }

template <class Item>
Object tuple_of(int64_t count, const Item& item) {
  Object tuple = own(api().PyTuple_New(count));
  for (int64_t i = 0; i < count; ++i) api().PyTuple_SetItem(tuple.get(), i, item(i).release());
  return tuple;
}

template <class... Items>
Object filled(Object tuple, Items... items) {
  intptr_t position = 0;
  (api().PyTuple_SetItem(tuple.get(), position++, items.release()), ...);
  return tuple;
}

Object integers(const int64_t* values, int count) {
  return tuple_of(count, [&](int64_t i) { return integer(values[i]); });
}

// The fields of door.py's Operand.
Object operand(const void* object, int type, int device, const Storage* storage, Object sizes,
               Object strides, int64_t offset) {
  const bool on_device = storage && storage->device > 0 && storage->block();
  return filled(own(api().PyType_GenericAlloc(operand_class, 8)), address(object), integer(type),
                integer(device), address(storage),
                share(on_device ? storage->block()->owner : api().none), std::move(sizes),
                std::move(strides), integer(offset + (on_device ? storage->skipped() : 0)));
}

int device_of(const Tensor& x) { return x.storage ? x.storage->device : x.device; }

Object operand(const Tensor& x) {
  // The back end trusts the layout. On the host, each access checks it.
  if (device_of(x) > 0) x.require_within_storage();
  return operand(&x, x.type, device_of(x), x.get_storage(), integers(x.size, x.dim()),
                 integers(x.stride, x.dim()), x.storageOffset);
}

Object operand(const Storage& storage) {
  const int64_t step = 1;
  return operand(&storage, storage.type, storage.device, &storage, integers(&storage.size, 1),
                 integers(&step, 1), 0);
}

template <class T>
const T& target(Value value) {
  return *static_cast<const T*>(value.pointer);
}

Object to_python(char code, Value value) {
  if (code == 'd') return own(api().PyFloat_FromDouble(value.real));
  if (code == 'l' || code == 'i') return integer(value.integer);
  if (code == 'b') return own(api().PyBool_FromLong(value.integer));
  if (!code || !value.pointer) return share(api().none);
  if (code == 'T' || code == 'O') return operand(target<Tensor>(value));
  if (code == 'S' || code == 'Q') return operand(target<Storage>(value));
  if (code == 'Z') return integers(target<Shape>(value).begin(), target<Shape>(value).dim());
  if (code == 's') return own(api().PyBytes_FromString(static_cast<const char*>(value.pointer)));
  if (code != 'L') return address(value.pointer);
  const TensorList list(static_cast<const int64_t*>(value.pointer));
  return tuple_of(list.size(), [&](int64_t i) { return operand(list[i]); });
}

Value from_python(char code, void* object) {
  Value value{};
  if (code == 'd') {
    value.real = api().PyFloat_AsDouble(object);
  } else if (code) {
    value.integer = api().PyLong_AsLongLong(object);
  }
  if (api().PyErr_Occurred()) fail_as_python_did();
  return value;
}

bool is_on_device(char code, Value value) {
  if (code == 'T' || code == 'O') return value.pointer && device_of(target<Tensor>(value)) > 0;
  if (code == 'S' || code == 'Q') return value.pointer && target<Storage>(value).device > 0;
  if (code != 'L') return false;
  const TensorList list(static_cast<const int64_t*>(value.pointer));
  for (int64_t i = 0; i < list.size(); ++i) {
    if (device_of(list[i]) > 0) return true;
  }
  return false;
}

class Call {
 public:
  Call(const KernelRecord& kernel, const Value* arguments)
      : kernel_(kernel),
        arguments_(arguments),
        count_(std::strcspn(kernel.signature, ">")),
        result_code_(kernel.signature[count_] ? kernel.signature[count_ + 1] : 0) {}

  bool needs_device() const {
    for (int i = 0; kernel_.role == Role::kComputes && i < count_; ++i) {
      if (is_on_device(kernel_.signature[i], arguments_[i])) return true;
    }
    return false;
  }

  // After the call, since a layer that works in place points its result at its input first.
  void check_written() const {
    for (int i = 0; kernel_.role == Role::kComputes && i < count_; ++i) {
      if (!(kernel_.written >> i & 1) || !arguments_[i].pointer) continue;
      const bool is_tensor = kernel_.signature[i] == 'T' || kernel_.signature[i] == 'O';
      require_unsealed(is_tensor ? target<Tensor>(arguments_[i]).get_storage()
                                 : &target<Storage>(arguments_[i]));
    }
  }

  Value run_on_device() const {
    require(device_kernels, "there is no back end for tensors on a device");
    const Visit visit;
    const Object function = own(api().PyObject_GetItem(device_kernels, name().get()));
    const Object result = call_python(function.get(), arguments());
    return from_python(result_code_, result.get());
  }

  // Calls `function(name, arguments, finished, result)`.
  void report(void* function, const Value* result) const {
    const Visit visit;
    const Object message = filled(own(api().PyTuple_New(4)), name(), arguments(),
                                  own(api().PyBool_FromLong(result != nullptr)),
                                  result ? to_python(result_code_, *result) : share(api().none));
    call_python(function, message);
  }

 private:
  Object name() const {
    static auto& names = *new std::unordered_map<const char*, void*>;  // guarded by the GIL
    void*& name = names[kernel_.name];
    if (!name) name = own(api().PyUnicode_InternFromString(kernel_.name)).release();
    return share(name);
  }

  Object arguments() const {
    return tuple_of(count_,
                    [&](int64_t i) { return to_python(kernel_.signature[i], arguments_[i]); });
  }

  const KernelRecord& kernel_;
  const Value* const arguments_;
  const int count_;
  const char result_code_;
};

// Takes the thread's observer away for a scope.
class Unobserved {
 public:
  Unobserved() : function(std::exchange(observer, nullptr)) {}
  ~Unobserved() { observer = function; }
  void* const function;
};

// These take Python objects by their `id`, and door.py keeps the objects alive.
void door_set_operand_class(void* type) { operand_class = type; }
LT_KERNEL(door_set_operand_class);

void door_serve_devices(void* kernels) {
  if (!std::exchange(device_kernels, kernels)) ++users;
}
LT_KERNEL(door_serve_devices);

// Returns the observer that the thread had.
void* door_observe(void* function) {
  users += (function != nullptr) - (observer != nullptr);
  return std::exchange(observer, function);
}
LT_KERNEL(door_observe);

// A new reference to the Operand for a tensor or a storage.
void* door_operand(void* handle) {
  const Visit visit;
  const bool is_storage = read_handle(handle).tag == kStorageTag;
  return (is_storage ? operand(abi::Parameter<Storage&>::get(handle, 1))
                     : operand(abi::Parameter<Tensor&>::get(handle, 1)))
      .release();
}
LT_KERNEL(door_operand);

}  // namespace

Value cross(const KernelRecord& kernel, const Value* arguments, Value (*run_here)(void*),
            void* context) {
  if (kernel.role == Role::kComposes) return run_here(context);
  const Call call(kernel, arguments);
  const Unobserved unobserved;
  if (unobserved.function) call.report(unobserved.function, nullptr);
  const Value result = call.needs_device() ? call.run_on_device() : run_here(context);
  call.check_written();
  if (unobserved.function) call.report(unobserved.function, &result);
  return result;
}

}  // namespace lt::door
