/* Torch7's classes, for Lua modules written in C. A class is known by its name, such as
 * "torch.FloatTensor", and an object of one is a userdata that holds a pointer. `at` is a position
 * on Lua's stack. The functions named "check" raise an error where the others return 0 or NULL. */
#ifndef LUATORCH_LUAT_H
#define LUATORCH_LUAT_H

#include <stddef.h>

#ifdef __cplusplus
#define LUA_EXTERNC extern "C"
extern "C" {
#else
#define LUA_EXTERNC extern
#endif

#ifndef LT_DECLARES_LUA /* as the library does, which is built without Lua's headers */
#include <lauxlib.h>
#include <lua.h>
#endif

#ifdef __cplusplus
}
#endif

#define DLL_EXPORT __attribute__((visibility("default")))
#define DLL_IMPORT
#define LUAT_API LUA_EXTERNC DLL_EXPORT
/* Declares luaT_<name>, whose first parameter is the state. */
#define LT_LUAT(result, name, ...) LUAT_API result luaT_##name(lua_State*, __VA_ARGS__)

/* Defines a class, pushes its metatable, and returns its name. All but the name may be NULL. The
 * constructor goes where the name says, or into the table at `module` if that is positive.
 * `factory` makes the empty object that `read` fills. */
LT_LUAT(const char*, newmetatable, const char* name, const char* parent, lua_CFunction construct,
        lua_CFunction destroy, lua_CFunction factory);
LT_LUAT(const char*, newlocalmetatable, const char* name, const char* parent,
        lua_CFunction construct, lua_CFunction destroy, lua_CFunction factory, int module);
LT_LUAT(int, pushmetatable, const char* name);

/* These add functions to the table on top of the stack, or to its table `field`, which is made if
 * need be. With upvalues, the table lies beneath them. */
LT_LUAT(void, setfuncs, const luaL_Reg* functions, int upvalues);
LT_LUAT(void, registeratname, const luaL_Reg* functions, const char* field);

/* Names of classes, which last as long as the state. */
LT_LUAT(const char*, typename, int at);
LT_LUAT(const char*, typenameid, const char* name);
/* Of "a.b.C": "C" and "a.b". */
LUAT_API const char* luaT_classrootname(const char* name);
LUAT_API int luaT_classmodulename(const char* name, char* module);

/* Lua takes the caller's reference to the object over. NULL pushes nil. */
LT_LUAT(void, pushudata, void* object, const char* name);
/* An object of a derived class will do. A tensor or storage on a GPU is an error. */
LT_LUAT(int, isudata, int at, const char* name);
LT_LUAT(void*, toudata, int at, const char* name);
LT_LUAT(void*, checkudata, int at, const char* name);
LT_LUAT(int, typerror, int at, const char* expected);

LT_LUAT(int, checkboolean, int at);
LT_LUAT(int, optboolean, int at, int otherwise);
LT_LUAT(long, tolong, int at);
LT_LUAT(long, checklong, int at);
LT_LUAT(void, pushlong, long value);
#define luaT_checkinteger luaT_checklong
#define luaT_pushinteger luaT_pushlong

/* A field of the table at `at`. Each leaves the value on the stack. */
LT_LUAT(int, getfieldcheckboolean, int at, const char* field);
LT_LUAT(int, getfieldcheckint, int at, const char* field);
LT_LUAT(double, getfieldchecknumber, int at, const char* field);
LT_LUAT(const char*, getfieldcheckstring, int at, const char* field);
LT_LUAT(void, getfieldchecktable, int at, const char* field);
LT_LUAT(void*, getfieldchecklightudata, int at, const char* field);
LT_LUAT(void*, getfieldcheckudata, int at, const char* field, const char* name);

LT_LUAT(void*, alloc, ptrdiff_t bytes);
LT_LUAT(void*, realloc, void* memory, ptrdiff_t bytes);
LT_LUAT(void, free, void* memory);

/* Prints the stack to the standard output. */
LUAT_API void luaT_stackdump(lua_State* L);

/* In packages from before 2013, a class has an "id", which is its name. */
LT_LUAT(const char*, checktypename2id, const char* name);
#define luaT_id luaT_typename
#define luaT_id2typename luaT_typenameid
#define luaT_typename2id luaT_typenameid
#define luaT_pushmetaclass luaT_pushmetatable
#define luaT_getmetaclass lua_getmetatable
#define luaT_registeratid luaT_registeratname

#endif
