// The three Lua C functions behind tensor userdata. Everything else goes through the FFI.
// lupa ships no headers, and a process may hold several Lua versions, so the C API is declared here
// and looked up in lupa's own LuaJIT module.
#include <dlfcn.h>

#include "core/kernel.h"

struct lua_State;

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

template <class Function>
void bind(void* module, Function& function, const char* name) {
  function = reinterpret_cast<Function>(dlsym(module, name));
  require(function, "lupa's LuaJIT does not export ", name);
}

void bind_lua(const char* module_path) {
  // RTLD_GLOBAL lets the C modules on LUA_CPATH find the same symbols.
  void* module = dlopen(module_path, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  require(module, module_path, " is not loaded");
  bind(module, lua.newuserdata, "lua_newuserdata");
  bind(module, lua.touserdata, "lua_touserdata");
  bind(module, lua.objlen, "lua_objlen");
  bind(module, lua.tonumber, "lua_tonumber");
  bind(module, lua.pushvalue, "lua_pushvalue");
  bind(module, lua.setmetatable, "lua_setmetatable");
  bind(module, lua.rawseti, "lua_rawseti");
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
}  // namespace lt

// stock(metatable, list, count, tag, type): fills the list with handles on new, empty objects.
// Calling a C function ends a LuaJIT trace, so handles are made in batches.
LT_EXPORT int lt_lua_stock(lua_State* state) {
  using namespace lt;
  const int count = static_cast<int>(lua.tonumber(state, 3));
  const auto tag = static_cast<Tag>(lua.tonumber(state, 4));
  const int type = static_cast<int>(lua.tonumber(state, 5));
  for (int i = 1; i <= count && push_handle(state, [&] { return new_object(tag, type); }); ++i) {
    lua.rawseti(state, 2, i);
  }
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
  abi::guarded([&] {
    release_object(handle);
    *handle = {freed_object, kFreedTag};
  });
  return 0;
}
