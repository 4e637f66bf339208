// luaT, over the classes of lua/luatorch/class.lua. Lua's registry maps their names to their
// metatables, and back.
#include <cstdio>

#include "th/lua.h"
#include "th/support.h"

extern "C" int lt_lua_finalize(lua_State*);

using namespace lt;
using namespace lt::th;

namespace {

// lua/luatorch/rocks/native.lua
constexpr const char* kHelpers = "luatorch.rocks.native";

void pop(lua_State* L, int count = 1) { lua.settop(L, -count - 1); }

int absolute(lua_State* L, int at) {
  return at < 0 && at > kRegistry ? lua.gettop(L) + at + 1 : at;
}

void push_own_field(lua_State* L, int table, const char* field) {
  table = absolute(L, table);
  lua.pushstring(L, field);
  lua.rawget(L, table);
}

// Replaces the metatable on top by nothing, and returns its class's name.
const char* pop_name(lua_State* L) {
  lua.rawget(L, kRegistry);
  const char* name = lua.type(L, -1) == kString ? lua.tolstring(L, -1, nullptr) : nullptr;
  pop(L);
  return name;
}

void push_class(lua_State* L, const char* name) {
  if (!luaT_pushmetatable(L, name)) lua.error(L, "cannot find metatable for type <%s>", name);
}

// Whether the class on top is one of tensors, storages or generators.
bool is_native(lua_State* L) {
  push_own_field(L, -1, "__gc");
  const bool native = lua.tocfunction(L, -1) == lt_lua_finalize;
  pop(L);
  return native;
}

std::string class_of(const Handle& handle) {
  if (handle.tag == kGeneratorTag) return "torch.Generator";
  require(handle.tag == kTensorTag || handle.tag == kStorageTag,
          "not a live tensor, storage or generator");
  return std::string("torch.") + type_name(static_cast<lt_storage*>(handle.object)->type) +
         (handle.tag == kTensorTag ? "Tensor" : "Storage");
}

// The handle of a tensor or a storage; otherwise one with no object.
Handle handle_at(lua_State* L, int at) {
  if (lua.type(L, at) != kUserdata || lua.objlen(L, at) != sizeof(Handle)) return {};
  const Handle handle = read_handle(lua.touserdata(L, at));
  return handle.tag == kTensorTag || handle.tag == kStorageTag ? handle : Handle{};
}

int device_of(const Handle& handle) {
  return handle.object ? static_cast<lt_storage*>(handle.object)->device : int{LT_HOST};
}

bool is_instance(lua_State* L, int at, const char* name) {
  if (lua.type(L, at) != kUserdata) return false;
  // C code for FloatTensors also serves the CudaTensors of `--cuda=cpu`.
  const Handle handle = handle_at(L, at);
  if (device_of(handle) == LT_HOST_AS_CUDA && class_of(handle) == name) return true;
  const int top = lua.gettop(L);
  lua.pushvalue(L, at);
  bool found = false;
  if (luaT_pushmetatable(L, name)) {
    for (int child = top + 1; !found && lua.getmetatable(L, child); child = -1) {
      found = lua.rawequal(L, -1, top + 2);
    }
  }
  lua.settop(L, top);
  return found;
}

void require_host(lua_State* L, int at) {
  if (device_of(handle_at(L, at)) > 0) {
    lua.error(L, "C code cannot reach the elements of a %s, which are on a GPU: use :float() first",
              luaT_typename(L, at));
  }
}

// Pushes a field, which must pass `fits`.
template <class Fits>
void push_field(lua_State* L, int at, const char* field, const char* kind, Fits fits) {
  lua.getfield(L, at, field);
  if (lua.type(L, -1) == kNil)
    lua.error(L, "bad argument #%d (field %s does not exist)", at, field);
  if (!fits()) lua.error(L, "bad argument #%d (field %s is not a %s)", at, field, kind);
}

void push_field(lua_State* L, int at, const char* field, const char* kind, LuaType type) {
  push_field(L, at, field, kind, [&] { return lua.type(L, -1) == type; });
}

}  // namespace

const char* luaT_newmetatable(lua_State* L, const char* name, const char* parent,
                              lua_CFunction construct, lua_CFunction destroy,
                              lua_CFunction factory) {
  return luaT_newlocalmetatable(L, name, parent, construct, destroy, factory, 0);
}

const char* luaT_newlocalmetatable(lua_State* L, const char* name, const char* parent,
                                   lua_CFunction construct, lua_CFunction destroy,
                                   lua_CFunction factory, int module) {
  push_function(L, "luatorch.class", "newmetatable");
  lua.pushstring(L, name);
  lua.pushstring(L, parent);
  for (const lua_CFunction function : {construct, destroy, factory}) {
    function ? lua.pushcclosure(L, function, 0) : lua.pushnil(L);
  }
  module > 0 ? lua.pushvalue(L, module) : lua.pushnil(L);
  lua.call(L, 6, 1);
  return luaT_typenameid(L, name);
}

int luaT_pushmetatable(lua_State* L, const char* name) {
  lua.getfield(L, kRegistry, name);
  if (lua.type(L, -1) == kTable) return 1;
  pop(L);
  return 0;
}

void luaT_setfuncs(lua_State* L, const luaL_Reg* functions, int upvalues) {
  lua.setfuncs(L, functions, upvalues);
}

void luaT_registeratname(lua_State* L, const luaL_Reg* functions, const char* field) {
  const int table = lua.gettop(L);
  lua.checktype(L, table, kTable);
  push_function(L, kHelpers, "table_at");
  lua.pushvalue(L, table);
  lua.pushstring(L, field);
  lua.call(L, 2, 1);
  lua.setfuncs(L, functions, 0);
  pop(L);
}

const char* luaT_typename(lua_State* L, int at) {
  return lua.getmetatable(L, at) ? pop_name(L) : nullptr;
}

const char* luaT_typenameid(lua_State* L, const char* name) {
  return luaT_pushmetatable(L, name) ? pop_name(L) : nullptr;
}

const char* luaT_checktypename2id(lua_State* L, const char* name) {
  push_class(L, name);
  return pop_name(L);
}

const char* luaT_classrootname(const char* name) {
  const char* dot = std::strrchr(name, '.');
  return dot ? dot + 1 : name;
}

int luaT_classmodulename(const char* name, char* module) {
  const char* dot = std::strrchr(name, '.');
  *std::copy(name, dot ? dot : name, module) = 0;
  return dot != nullptr;
}

void luaT_pushudata(lua_State* L, void* object, const char* name) {
  if (!object) return lua.pushnil(L);
  push_class(L, name);
  const bool native = is_native(L);
  if (native) {
    const Handle handle = read_handle(object);
    require(class_of(handle) == name, "luaT_pushudata: expected a ", name, ", got a ",
            class_of(handle));
    *static_cast<Handle*>(lua.newuserdata(L, sizeof handle)) = handle;
    retain_object(object);
    let_go(object);
    if (device_of(handle) != LT_HOST) {
      push_function(L, kHelpers, "class_on_device");
      lua.pushstring(L, name);
      lua.call(L, 1, 1);
    } else {
      lua.pushvalue(L, -2);
    }
  } else {
    *static_cast<void**>(lua.newuserdata(L, sizeof object)) = object;
    push_function(L, kHelpers, "ready");
    lua.pushvalue(L, -3);
    lua.call(L, 1, 1);
  }
  lua.setmetatable(L, -2);
  lua.remove(L, -2);
  // A loop that calls only C makes no call of a kernel, whose status would ask for this.
  if (native && collection_due()) {
    push_function(L, kHelpers, "collect");
    lua.call(L, 0, 0);
  }
}

int luaT_isudata(lua_State* L, int at, const char* name) { return is_instance(L, at, name); }

void* luaT_toudata(lua_State* L, int at, const char* name) {
  if (!is_instance(L, at, name)) return nullptr;
  require_host(L, at);
  // The caller will read the header's fields, and check nothing.
  const Handle handle = handle_at(L, at);
  if (handle.tag == kTensorTag) tensor(handle.object).bytes();
  return *static_cast<void**>(lua.touserdata(L, at));
}

void* luaT_checkudata(lua_State* L, int at, const char* name) {
  require_host(L, at);
  void* object = luaT_toudata(L, at, name);
  if (!object) luaT_typerror(L, at, name);
  return object;
}

int luaT_typerror(lua_State* L, int at, const char* expected) {
  at = absolute(L, at);
  const char* name = luaT_typename(L, at);
  if (!name) name = lua.type_name(L, lua.type(L, at));
  return lua.argerror(L, at, lua.pushfstring(L, "%s expected, got %s", expected, name));
}

int luaT_checkboolean(lua_State* L, int at) {
  if (lua.type(L, at) != kBoolean) luaT_typerror(L, at, "boolean");
  return lua.toboolean(L, at);
}

int luaT_optboolean(lua_State* L, int at, int otherwise) {
  return lua.type(L, at) <= kNil ? otherwise : luaT_checkboolean(L, at);
}

long luaT_tolong(lua_State* L, int at) { return convert<int64_t>(lua.tonumber(L, at)); }

long luaT_checklong(lua_State* L, int at) { return convert<int64_t>(lua.checknumber(L, at)); }

void luaT_pushlong(lua_State* L, long value) { lua.pushnumber(L, value); }

int luaT_getfieldcheckboolean(lua_State* L, int at, const char* field) {
  push_field(L, at, field, "boolean", kBoolean);
  return lua.toboolean(L, -1);
}

int luaT_getfieldcheckint(lua_State* L, int at, const char* field) {
  return convert<int>(luaT_getfieldchecknumber(L, at, field));
}

double luaT_getfieldchecknumber(lua_State* L, int at, const char* field) {
  push_field(L, at, field, "number", [&] { return lua.isnumber(L, -1); });
  return lua.tonumber(L, -1);
}

const char* luaT_getfieldcheckstring(lua_State* L, int at, const char* field) {
  push_field(L, at, field, "string", [&] { return lua.isstring(L, -1); });
  return lua.tolstring(L, -1, nullptr);
}

void luaT_getfieldchecktable(lua_State* L, int at, const char* field) {
  push_field(L, at, field, "table", kTable);
}

void* luaT_getfieldchecklightudata(lua_State* L, int at, const char* field) {
  push_field(L, at, field, "light userdata", kLightUserdata);
  return lua.touserdata(L, -1);
}

void* luaT_getfieldcheckudata(lua_State* L, int at, const char* field, const char* name) {
  void* object = nullptr;
  push_field(L, at, field, name, [&] {
    require_host(L, -1);
    return object = luaT_toudata(L, -1, name);
  });
  return object;
}

void* luaT_alloc(lua_State*, ptrdiff_t bytes) { return THAlloc(bytes); }

void* luaT_realloc(lua_State*, void* memory, ptrdiff_t bytes) { return THRealloc(memory, bytes); }

void luaT_free(lua_State*, void* memory) { THFree(memory); }

void luaT_stackdump(lua_State* L) {
  for (int at = 1; at <= lua.gettop(L); ++at) {
    const char* name = luaT_typename(L, at);
    lua.pushvalue(L, at);  // a number is turned into a string where it lies
    const char* text = lua.tolstring(L, -1, nullptr);
    std::printf("%3d. %s %s\n", at, name ? name : lua.type_name(L, lua.type(L, at)),
                text ? text : "");
    pop(L);
  }
}
