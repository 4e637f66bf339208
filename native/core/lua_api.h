// lupa ships no headers, and a process may hold several Lua versions, so the functions of Lua's C
// API are declared where they are used, and looked up in lupa's own LuaJIT module.
#pragma once

struct lua_State;

namespace lt {

// Throws if the module does not export `name`.
void* lua_symbol(const char* name);

template <class Function>
void bind_lua_function(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(lua_symbol(name));
}

}  // namespace lt
