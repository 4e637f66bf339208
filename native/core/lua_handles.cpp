// The three Lua C functions behind tensor userdata. Everything else goes through the FFI.
#include <dlfcn.h>

#include "core/interrupt.h"
#include "core/kernel.h"
#include "core/lua_api.h"

namespace lt {
namespace {

struct {
  void* (*newuserdata)(lua_State*, size_t);
  void* (*touserdata)(lua_State*, int);
  size_t (*objlen)(lua_State*, int);
  double (*tonumber)(lua_State*, int);
  void (*pushvalue)(lua_State*, int);
  int (*setmetatable)(lua_State*, int);
  void (*rawseti)(lua_State*, int, int);
} lua;

// What a finalised handle points to: it reads as empty, and kernels refuse it.
int64_t freed_object[sizeof(Tensor) / sizeof(int64_t)];

void* lua_module;

void bind_lua(const char* module_path) {
  // RTLD_GLOBAL lets the C modules on LUA_CPATH find the same symbols.
  lua_module = dlopen(module_path, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  require(lua_module, module_path, " is not loaded");
  bind_lua_function(lua.newuserdata, "lua_newuserdata");
  bind_lua_function(lua.touserdata, "lua_touserdata");
  bind_lua_function(lua.objlen, "lua_objlen");
  bind_lua_function(lua.tonumber, "lua_tonumber");
  bind_lua_function(lua.pushvalue, "lua_pushvalue");
  bind_lua_function(lua.setmetatable, "lua_setmetatable");
  bind_lua_function(lua.rawseti, "lua_rawseti");
  bind_interrupt_hook();
}
LT_KERNEL(bind_lua);

// Pushes a userdata whose metatable is argument 1, for the object that `make` returns.
template <class Make>
bool push_handle(lua_State* state, Make make) {
  auto* handle = static_cast<Handle*>(lua.newuserdata(state, sizeof(Handle)));
  if (abi::guarded([&] { *handle = read_handle(make()); }) == kFailed) return false;
  lua.pushvalue(state, 1);
  lua.setmetatable(state, -2);
  return true;
}

}  // namespace

void* lua_symbol(const char* name) {
  void* symbol = dlsym(lua_module, name);
  require(symbol, "lupa's LuaJIT does not export ", name);
  return symbol;
}

}  // namespace lt

// stock(metatable, list, count, tag, type, device): fills the list with handles on new, empty
// objects. Calling a C function ends a LuaJIT trace, so handles are made in batches.
LT_EXPORT int lt_lua_stock(lua_State* state) {
  using namespace lt;
  const int count = static_cast<int>(lua.tonumber(state, 3));
  const auto tag = static_cast<Tag>(lua.tonumber(state, 4));
  const int type = static_cast<int>(lua.tonumber(state, 5));
  const int device = static_cast<int>(lua.tonumber(state, 6));
  const auto make = [&] { return new_object(tag, type, device); };
  for (int i = 1; i <= count && push_handle(state, make); ++i) lua.rawseti(state, 2, i);
  return 0;
}

// wrap(metatable, address): a new handle on an existing object, or nothing if it is not one.
LT_EXPORT int lt_lua_wrap(lua_State* state) {
  using namespace lt;
  auto* object = reinterpret_cast<void*>(convert<int64_t>(lua.tonumber(state, 2)));
  return push_handle(state, [&] { return retain_object(object); });
}

// The __gc metamethod.
LT_EXPORT int lt_lua_finalize(lua_State* state) {
  using namespace lt;
  auto* handle = static_cast<Handle*>(lua.touserdata(state, 1));
  if (!handle || lua.objlen(state, 1) != sizeof(Handle) || handle->tag == kFreedTag) return 0;
  // Handles die in runs, and their headers lie side by side.
  __builtin_prefetch(static_cast<char*>(handle->object) + 4 * sizeof(Tensor), 1);
  __builtin_prefetch(static_cast<char*>(handle->object) - 4 * sizeof(Tensor), 1);
  abi::guarded([&] {
    release_object(handle);
    *handle = {freed_object, kFreedTag};
  });
  return 0;
}
