// LuaJIT can call every C function of a state through one wrapper. Ours turns exceptions, TH's
// failures among them, into errors of the right coroutine, whichever state or thread that is.
#include "th/lua.h"
#include "th/support.h"

namespace lt::th {

LuaFunctions lua;

namespace {

constexpr int kWrapFunctions = 0x10, kOn = 0x100;  // modes of luaJIT_setmode

struct Call {
  lua_State* state;
  lua_CFunction function;
};
thread_local Call innermost;

class Running {
 public:
  explicit Running(Call call) : outer_(std::exchange(innermost, call)) {}
  ~Running() { innermost = outer_; }

 private:
  const Call outer_;
};

int guard(lua_State* L, lua_CFunction function) {
  int argument = 0;
  try {
    const Running running({L, function});
    return function(L);
  } catch (const Failure& failure) {
    failure.delivered = true;
    argument = failure.argument;
    lua.pushstring(L, failure.what());
  } catch (const std::exception& error) {
    lua.pushstring(L, error.what());
  }
  const char* message = lua.tolstring(L, -1, nullptr);
  return argument > 0 ? lua.argerror(L, argument, message) : lua.error(L, "%s", message);
}

bool bind_functions() {
#define LT_BIND(prefix, name, ...) bind_lua_function(lua.name, #prefix #name);
  LT_LUA_FUNCTIONS(LT_BIND)
  bind_lua_function(lua.type_name, "lua_typename");
  return true;
}

}  // namespace

void push_function(lua_State* L, const char* module, const char* name) {
  lua.getfield(L, kRegistry, "_LOADED");
  lua.getfield(L, -1, module);
  lua.getfield(L, -1, name);
  lua.remove(L, -2);
  lua.remove(L, -2);
}

lua_State* running_state() {
  const auto [L, function] = innermost;
  void* record[32];  // room for a lua_Debug
  if (!L || !lua.getstack(L, 0, record) || !lua.getinfo(L, "f", record)) return nullptr;
  const bool is_current = lua.tocfunction(L, -1) == function;
  lua.settop(L, -2);
  return is_current ? L : nullptr;
}

}  // namespace lt::th

// A Lua function, which puts the guard in place.
LT_EXPORT int lt_lua_guard(lua_State* L) {
  using namespace lt::th;
  [[maybe_unused]] static const bool bound = bind_functions();
  lua.pushlightuserdata(L, reinterpret_cast<void*>(guard));
  lua.setmode(L, -1, kWrapFunctions | kOn);
  return 0;
}
