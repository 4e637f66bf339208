// The part of Lua 5.1's C interface that luaT uses, bound to lupa's LuaJIT (core/lua_api.h).
#pragma once

#include <cstddef>

#include "core/lua_api.h"

using lua_CFunction = int (*)(lua_State*);

struct luaL_Reg {
  const char* name;
  lua_CFunction func;
};

#define LT_DECLARES_LUA
#include "luaT.h"

namespace lt::th {

constexpr int kRegistry = -10000;
enum LuaType {
  kNone = -1,
  kNil,
  kBoolean,
  kLightUserdata,
  kNumber,
  kString,
  kTable,
  kUserdata = 7
};

#define LT_LUA_FUNCTIONS(DO)                           \
  DO(luaJIT_, setmode, int, int, int)                  \
  DO(luaL_, argerror, int, int, const char*)           \
  DO(luaL_, checknumber, double, int)                  \
  DO(luaL_, checktype, void, int, int)                 \
  DO(luaL_, error, int, const char*, ...)              \
  DO(luaL_, setfuncs, void, const luaL_Reg*, int)      \
  DO(lua_, call, void, int, int)                       \
  DO(lua_, createtable, void, int, int)                \
  DO(lua_, getfield, void, int, const char*)           \
  DO(lua_, getinfo, int, const char*, void*)           \
  DO(lua_, getmetatable, int, int)                     \
  DO(lua_, getstack, int, int, void*)                  \
  DO(lua_, gettop, int)                                \
  DO(lua_, isnumber, int, int)                         \
  DO(lua_, isstring, int, int)                         \
  DO(lua_, newuserdata, void*, size_t)                 \
  DO(lua_, objlen, size_t, int)                        \
  DO(lua_, pushcclosure, void, lua_CFunction, int)     \
  DO(lua_, pushfstring, const char*, const char*, ...) \
  DO(lua_, pushlightuserdata, void, void*)             \
  DO(lua_, pushnil, void)                              \
  DO(lua_, pushnumber, void, double)                   \
  DO(lua_, pushstring, void, const char*)              \
  DO(lua_, pushvalue, void, int)                       \
  DO(lua_, rawequal, int, int, int)                    \
  DO(lua_, rawget, void, int)                          \
  DO(lua_, rawset, void, int)                          \
  DO(lua_, remove, void, int)                          \
  DO(lua_, setmetatable, int, int)                     \
  DO(lua_, settop, void, int)                          \
  DO(lua_, toboolean, int, int)                        \
  DO(lua_, tocfunction, lua_CFunction, int)            \
  DO(lua_, tolstring, const char*, int, size_t*)       \
  DO(lua_, tonumber, double, int)                      \
  DO(lua_, touserdata, void*, int)                     \
  DO(lua_, type, int, int)

struct LuaFunctions {
#define LT_DECLARE(prefix, name, Result, ...) Result (*name)(lua_State*, ##__VA_ARGS__);
  LT_LUA_FUNCTIONS(LT_DECLARE)
#undef LT_DECLARE
  const char* (*type_name)(lua_State*, int);
};

// Bound by lt_lua_guard, which each state calls before it can load a C module.
extern LuaFunctions lua;

// Pushes a function of one of luatorch's own Lua modules, which is loaded.
void push_function(lua_State* L, const char* module, const char* name);

// The state whose C function is running on this thread, or null, as beneath a call of the FFI.
lua_State* running_state();

}  // namespace lt::th
